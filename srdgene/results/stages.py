"""A run: the study, the gene test, and then frequencies and the predictor where they can be had."""

from typing import NamedTuple

import pandas as pd
from anndata import AnnData

from srdgene.messages import Notes
from srdgene.results.gene_sets import gene_set_section
from srdgene.results.genes import gene_names, gene_table
from srdgene.results.labels import labels_section
from srdgene.results.section import Section
from srdgene.results.study import study_section
from srdgene.results.tested import Tested, run_tests, tested_section
from srdgene.running.runner import Runner
from srdgene.study.modelled import for_models, why_no_model
from srdgene.study.setup import Setup


class Run(NamedTuple):
    setup: Setup  # of the genes to choose from
    tested: Tested
    sections: Section  # of all stages together
    genes: pd.DataFrame


def run_stages(
    adata: AnnData, setup: Setup, runner: Runner, notes: Notes, *, with_predictor: bool = True
) -> Run:
    tested = run_tests(adata, setup, notes, runner.n_threads)
    notes.show_decisions()
    of_all_genes, setup = setup, setup.on_listed_genes
    sections = study_section(setup) | tested_section(adata, setup, tested, notes)
    names = gene_names(setup.values.source.var, notes)
    sections |= gene_set_section(of_all_genes, tested, names, notes)
    if (reason := why_no_model(setup)) is None:
        sections |= _of_models(for_models(setup, notes), tested, runner, notes, with_predictor)
    else:
        notes.note(reason)
        sections |= Section(summary={"no_model": reason})
    if not setup.options.has_response:
        sections |= labels_section(of_all_genes, tested, notes, always=reason is None)
    genes = gene_table(setup, tested, sections.columns_by_group, names)
    return Run(setup, tested, sections, genes)


def _of_models(
    setup: Setup, tested: Tested, runner: Runner, notes: Notes, with_predictor: bool
) -> Section:
    # Only here, so that the gene test alone does not wait for numba and the solver to load.
    from srdgene.fitting.plan import make_plan
    from srdgene.results.frequencies import frequency_section
    from srdgene.results.predictor import predictor_section
    from srdgene.selection import engine
    from srdgene.solver.compiling import telling_of_compilation

    plan = make_plan(setup.study, n_folds=setup.options.n_folds, n_repeats=setup.options.n_repeats)
    with telling_of_compilation():
        selection = engine.select(setup.study, plan, runner, with_predictor=with_predictor)
    section = frequency_section(setup, plan, selection, notes)
    if with_predictor:
        section |= predictor_section(setup, plan, selection.predictor, tested.labels, runner, notes)
    return section
