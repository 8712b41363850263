FREE_FROM = 50


def shipping_cost(total: int) -> int:
    return 0 if total >= FREE_FROM else 5
