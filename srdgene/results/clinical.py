"""What the genes add to the clinical variables."""

from srdgene.fitting.resampling import Resampled
from srdgene.messages import listed
from srdgene.prediction.clinical import compare_with_clinical
from srdgene.results.section import Section
from srdgene.running.runner import Runner
from srdgene.study.responses.response import METRIC_NAMES
from srdgene.study.setup import Setup


def clinical_section(setup: Setup, predictor: Resampled, runner: Runner) -> Section:
    if not setup.options.clinical:
        return Section()
    found, metric = compare_with_clinical(setup.study, predictor, runner), setup.outcome.metric
    gain, names = found.gain, listed(setup.options.clinical)
    does_add = gain.low > 0
    verdict = (
        f"The genes {'add' if does_add else 'are not shown to add'} to {names}: the "
        f"{METRIC_NAMES[metric]} is {found.clinical.value:.2f} without them and "
        f"{found.both.value:.2f} with them (a gain of {gain.value:.3f}, 95% interval "
        f"{gain.low:.3f} to {gain.high:.3f}). Genes alone give {found.genes.value:.2f}."
    )
    figures = {name: estimate._asdict() for name, estimate in found._asdict().items()}
    return Section(
        summary={
            "clinical": {"metric": metric, **figures, "genes_add": does_add, "verdict": verdict}
        }
    )
