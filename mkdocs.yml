# `make docs` builds the manual into site/. Open site/index.html: it needs no server and no network.
site_name: swsim
strict: true
hooks: [manual/hooks.py]
not_in_nav: source/**
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn, absolute_links: warn}

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

extra:
  generator: false
  # Given a file with this name, the offline plugin fetches none.
  polyfills: [iframe-worker.js]

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            filters: ["!^_", "!^model_config$"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight
  - toc:
      permalink: true
      # The same anchors as on GitHub.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Start:
      - index.md
      - install.md
      - tutorial.md
      - chip.md
      - trust.md
  - For architects:
      - what-if.md
      - study-files.md
      - energy.md
      - machine.md
      - scaling.md
  - For kernel programmers:
      - c.md
      - c-library.md
      - programs.md
      - pipeline.md
      - checking.md
      - viewer.md
      - reports.md
      - traces.md
  - For teachers:
      - lessons/README.md
      - lessons/teacher.md
      - lessons/solutions/README.md
      - Lessons:
          - lessons/1-packet.md
          - lessons/2-streams.md
          - lessons/3-broadcast.md
          - lessons/4-senders.md
          - lessons/5-diagonals.md
          - lessons/6-deadlock.md
          - lessons/7-reduction.md
          - lessons/8-memory.md
          - lessons/9-generation.md
          - lessons/10-exchange.md
          - lessons/11-pipeline.md
          - lessons/12-luck.md
  - Optimising with HPGA:
      - hpga.md
      - algorithms.md
      - problems.md
      - own-problems.md
      - own-operators.md
      - quality.md
      - long-runs.md
      - mpi.md
      - routines.md
      - applications.md
      - balancing.md
  - Findings:
      - validation.md
      - studies.md
      - paper.md
      - real-chip.md
      - companions.md
      - performance.md
  - Reference:
      - commands.md
      - python.md
      - reference/swsim.md
      - reference/hpga.md
      - parameters.md
      - instructions.md
      - stored-files.md
      - reference/formats.md
      - limits.md
      - glossary.md
      - bibliography.md
  - Developing:
      - contributing.md
      - architecture.md
      - extending.md
