import pytest

from srdgene.report.wording import without_options


@pytest.mark.parametrize(
    "option", ["--wrong-labels 0.9", "wrong_labels=0.9", "sheet=", "align='no'"]
)
@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("2 samples look odd. {} keeps every label.", "2 samples look odd."),
        ("It read 1.5 sheets; {} chooses another. So it is.", "It read 1.5 sheets. So it is."),
        ("They stand: it's a subtype, and with {} they would not.", "They stand: it's a subtype."),
        ("The training's are 'a'. If the samples' differ, use {}.", "The training's are 'a'."),
        ("Pass {} to read it.", ""),
    ],
)
def test_what_offers_an_option_is_left_out(stored, shown, option):
    assert without_options(stored.format(option)) == shown


def test_users_names_are_no_options():
    sentence = """Up means higher in 'at dose=5. Then --x' than in "Crohn's; n=3"."""
    assert without_options(sentence) == sentence
