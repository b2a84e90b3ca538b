"""What each column of the gene table means, for the key beside it and in its downloads."""

from srdgene.charts.choice import Result
from srdgene.charts.labels import sides_in_words


def column_key(result: Result) -> dict[str, str]:
    """By column name. It also has columns that this result lacks."""
    samples = f"{result.sample_noun}s"
    group, against = sides_in_words(result.gene_lists(), "the row’s class")
    levels = result.summary.get("within", {}).get("column")
    key = {
        "group": f"The class that is compared with {against}.",
        "within": f"The level of “{levels}” that the row is about.",
        "rank": _rank(result),
        "gene": "The gene’s id in the data.",
        "accession": "Its record in GenBank, RefSeq or Ensembl.",
        "symbol": "Its symbol.",
        "gene_name": "Its full name.",
        "count": "How many of the models use the gene.",
        "frequency": (
            f"The share of models, each fitted to part of the {samples}, that use the gene. "
            f"It is not the share of {samples} that express it. A selected gene may have 0%, "
            "because a few other genes already do the job."
        ),
        "mean_coef": "The gene’s weight in the models, averaged over all of them.",
        "score": f"How steadily models of half the {samples} use the gene, from 0 to 1.",
        "direction": f"Up is higher in {group} than in {against}.",
        "log2_fold_change": (
            f"The difference of {group} from {against}: 1 is twice as much, and −1 is half."
        ),
        "log2_fold_change_corrected": f"The fold change with {samples} in the class they resemble.",
        "mean_in": f"The mean of the normalised values in {group}.",
        "mean_out": f"The mean of the normalised values in {against}.",
        "pct_in": f"The share of the {samples} of {group} that express the gene, from 0 to 1.",
        "pct_out": f"The share of the {samples} of {against} that express the gene, from 0 to 1.",
        "statistic": "The test’s z-score: its sign is the direction, and its size the evidence.",
        "p_value": "The test’s p-value, with no allowance for the number of genes.",
        "q_value": "The share of false finds to expect among the genes with this q-value or less.",
        "q_value_given_labels": "The q-value if every label is taken to be right.",
        "selected": f"Whether the q-value is at most {result.summary['parameters']['fdr']:g}.",
        "tested": "False for a gene that was not tested, as it is too rare or never varies.",
        "depends_on_overruled_labels": (
            f"The verdict rests on the {samples} that were counted with another class than their "
            "label. With the labels as given, the gene would fall on the other side of the cut-off."
        ),
        "same_direction_in_cohorts": (
            "Whether the gene goes the same way in every cohort that measures it. The difference "
            "may still be small, or not significant, in some of them."
        ),
    }
    if result.response:
        key |= _of_response(result, result.response["subject"])
    if result.summary.get("classes_are_clusters"):
        key["q_value"] = "Lower is stronger evidence. With this outcome it is no error rate."
    if result.summary["parameters"].get("interaction"):
        key |= _of_interaction(result, f"{group} against {against}")
    for cohort in result.stored["cohorts"]["cohort"] if "cohorts" in result.stored else []:
        key |= _with_interval(f"effect_{cohort}")
        key[f"effect_{cohort}"] = f"The gene’s difference within {cohort}, in its SDs."
    return key | _with_interval("log2_fold_change") | _with_interval("hazard_ratio")


def _rank(result: Result) -> str:
    if result.summary["parameters"].get("preset") == "paper":
        return "The gene’s place in its list, by frequency."
    order = "by frequency and then by" if result.has_model else "by"
    has_markers = len(result.contrasts()) > 1 and result.contrasts()[0]["is_of_rest"]
    markers = " Ahead of that order stand the class’s own markers." if has_markers else ""
    return (
        f"The gene’s place in its list; 1 is best. Selected genes come first, {order} the size of "
        f"their difference beside their noise.{markers}"
    )


def _of_response(result: Result, subject: str) -> dict[str, str]:
    upper, lower = (f"the {half} half of {subject}" for half in ("upper", "lower"))
    step = (result.response or {}).get("step")
    change = f"The trend for each {step} of {subject}: 1 is twice as much, and −1 is half."
    if result.is_survival:
        upper, lower, change = "those with an early event", "the others", "Empty, for survival."
    return {
        "group": "The column of the outcome.",
        "log2_fold_change": change,
        "hazard_ratio": (
            "How many times higher the risk of the event is, at any time, for one more standard "
            "deviation of the gene. Below 1, more of the gene goes with a lower risk."
        ),
        "mean_in": f"The mean of the normalised values in {upper}.",
        "mean_out": f"The mean of the normalised values in {lower}.",
        "pct_in": f"The share that express the gene in {upper}, from 0 to 1.",
        "pct_out": f"The share that express the gene in {lower}, from 0 to 1.",
    }


def _of_interaction(result: Result, change: str) -> dict[str, str]:
    other = result.gene_lists()[0]["against"]
    return {
        "direction": f"Up is a stronger rise, or a weaker fall, in the level than in {other}.",
        "log2_fold_change": f"The change of {change} in the level, minus that in {other}.",
        "log2_fold_change_in_level": f"The log₂ fold change of {change} in the level.",
        "log2_fold_change_in_others": f"The log₂ fold change of {change} in {other}.",
    }


def _with_interval(column: str) -> dict[str, str]:
    return {
        f"{column}_{end}": f"The {word} end of the 95% interval of {column}."
        for end, word in [("low", "lower"), ("high", "upper")]
    }
