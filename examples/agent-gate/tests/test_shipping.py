import unittest

from shipping import shipping_cost


class ShippingCost(unittest.TestCase):
    def test_small_orders_pay(self):
        self.assertEqual(shipping_cost(49), 5)

    def test_free_from_fifty(self):
        self.assertEqual(shipping_cost(50), 0)
