from scripts.cli_reference import PAGE, cli_reference


def test_the_reference_of_the_command_line_is_current():
    assert PAGE.read_text() == cli_reference(), "run `./dev run python scripts/cli_reference.py`"
