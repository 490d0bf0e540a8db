project:
  type: website

format:
  html:
    theme: default
    html-math-method: mathml
    toc: true
    css: styles.css
    grid:
      body-width: 950px

filters: [source_links.lua]

website:
  navbar:
    search: true
  page-navigation: true
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - index.ipynb
      - auto: "0*.ipynb"
      - section: Data
        contents: "2*.ipynb"
      - section: Signals
        contents: "3*.ipynb"
      - section: Clustering
        contents: "4*.ipynb"
      - section: Feature selection
        contents: "5*.ipynb"
      - section: Health states
        contents: "6*.ipynb"
      - section: Studies
        contents: "8*.ipynb"
      - section: Command line and report
        contents: "9*.ipynb"
      - section: Foundations
        contents: "1*.ipynb"

metadata-files: [nbdev.yml]
