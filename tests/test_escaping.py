"""CSV output in which text stays text."""

from rocfront.escaping import csv_text


def test_a_formula_stays_text_in_a_csv_and_a_number_stays_a_number():
    assert csv_text(["=a"], [["@b"], ["-1.5"], [-2], ["-1+A1"]]) == "'=a\n'@b\n-1.5\n-2\n'-1+A1\n"


def test_a_carriage_return_cannot_start_a_new_row():
    assert csv_text(["a", "b"], [["x\r=1+1", "y"]]) == 'a,b\n"x\r=1+1",y\n'
