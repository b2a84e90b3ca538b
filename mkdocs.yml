site_name: srdgene
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Tasks:
      - tasks/gene-list.md
      - tasks/small-groups.md
      - tasks/paired-samples.md
      - tasks/two-factors.md
      - tasks/survival.md
      - tasks/number.md
      - tasks/pathways.md
      - tasks/wrong-labels.md
      - tasks/another-cohort.md
      - tasks/markers.md
      - tasks/naming-cells.md
      - tasks/panel.md
      - tasks/screen.md
  - Look-up: [cli.md, results.md, decisions.md, prediction.md, formats.md, figures.md, long-runs.md, estimators.md, api.md]
  - How it works: [method.md, gene-test.md]
  - How well it works: [benchmarks.md, benchmark-methods.md, paper.md]
  - For contributors: [architecture.md, solver.md]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false, warnings: false }
            docstring_section_style: list
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_signature_annotations: false
