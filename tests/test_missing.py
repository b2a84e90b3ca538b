import pytest

from srdgene.missing import missing_marks


@pytest.mark.parametrize(
    "mark",
    ["", " ", "NA", "n/a", "#N/A", "NaN", "<NA>", "NULL", "null", "?", ".", "-", "'--", "Unknown",
     "not reported", "Not_Available", "[Not Available]", "[Not Evaluated]", "[Discrepancy]"],
)  # fmt: skip
def test_usual_marks(mark):
    assert missing_marks(["alive", "dead", mark]) == {mark}


@pytest.mark.parametrize(
    "column",
    [
        ["wt", "null"],
        ["Wild-type", "het", "Null"],
        ["present", "null"],
        ["EU", "NA"],
        ["+", "++", "-"],
        ["None", "drug", "other drug"],
        ["none", "10", "20"],
        ["ND", "HFD", "chow"],
        ["not treated", "treated"],
        ["-1", "1"],
    ],
)
def test_words_that_are_classes(column):
    assert missing_marks([*column, ""]) == {""}


def test_words_among_measurements():
    assert missing_marks(["41", "52", "63.5", "47", "58", "69", "None", "n.d."]) == {"None", "n.d."}


def test_a_plain_mark_never_stands_in_for_the_second_class():
    assert missing_marks(["alive", "[Not Available]"]) == {"[Not Available]"}
    assert missing_marks(["wt", "null", "NA"]) == {"NA"}
