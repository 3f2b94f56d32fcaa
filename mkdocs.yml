site_name: popstat
strict: true
validation:
  anchors: warn
  unrecognized_links: warn
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  font: false # the reader's own fonts, so that the site loads nothing from other hosts
  features: [content.code.copy, navigation.footer, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }
extra:
  polyfills: [iframe-worker.js] # lets the search run from disk; the plugin `offline` would fetch it from a CDN

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }
extra_css: [site.css]
hooks: [docs/hooks.py]
plugins:
  - offline # so that the built site opens from disk
  - search
  - awesome-nav
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/defaults.py]
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
