# `make docs` builds the manual into site/, which opens and searches without a server or a network.
site_name: spark-fairness
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from the internet
extra_css: [site.css]
hooks: [docs/site_hooks.py]
exclude_docs: |
  *.py
  __pycache__/
  /search.js
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
