project:
  type: website

format:
  html:
    theme: default
    html-math-method: mathml
    code-overflow: wrap
    toc: true
    css: styles.css
    grid:
      body-width: 950px

filters: [source_links.lua, narrow_screens.lua]

website:
  navbar:
    search: true
  page-navigation: true
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - text: Home
        href: index.ipynb
      - section: Course
        contents: "00*.ipynb"
      - section: How to
        contents: "01*.ipynb"
      - section: Results
        contents: "02*.ipynb"
      - section: Reference
        contents:
          - auto: "0[3-9]*.ipynb"
          - 920_cli.ipynb
      - section: Widgets
        contents:
          - 959_widgets.ipynb
          - auto: "94*.ipynb"
          - auto: "95[0-8]*.ipynb"
      - text: "---"
      - section: Data
        contents: "2*.ipynb"
      - section: Signals
        contents: "3*.ipynb"
      - section: Clustering
        contents: "4*.ipynb"
      - section: Feature selection
        contents: "5*.ipynb"
      - section: Health
        contents: "6*.ipynb"
      - section: Faults
        contents: "7*.ipynb"
      - section: Studies
        contents: "8*.ipynb"
      - text: "---"
      - section: Commands and reports
        contents:
          - auto: "9[01]*.ipynb"
          - auto: "92[1-9]*.ipynb"
          - auto: "9[6-9]*.ipynb"
      - section: Foundations
        contents:
          - auto: "1*.ipynb"
          - auto: "93*.ipynb"

metadata-files: [nbdev.yml]
