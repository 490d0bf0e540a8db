project:
  type: website

format:
  html:
    theme: default
    from: markdown-smart  # or a table's --report would become a dash
    html-math-method: mathml
    code-overflow: wrap
    toc: true
    css: styles.css
    grid:
      sidebar-width: 250px
      body-width: 950px
      margin-width: 180px
      gutter-width: 1em
    include-after-body:
      # A line of code that wraps goes on further in than it began, so that the nesting still shows.
      text: |
        <script>
          for (const line of document.querySelectorAll("pre > code.sourceCode > span")) {
            line.style.setProperty("--indent", `${Math.max(0, line.textContent.search(/\S/)) + 2}ch`);
          }
        </script>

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
          - auto: "95[2-8]*.ipynb"
          - auto: "94[2-9]*.ipynb"
          - section: How they are built
            contents: "9[45][01]*.ipynb"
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
        contents:
          - section: With hindsight
            contents: "6[0-4]*.ipynb"
          - section: Live
            contents: "6[5-9]*.ipynb"
      - section: Faults
        contents:
          - section: Paper 1's knowledge base
            contents: "7[0-2]*.ipynb"
          - section: With no training
            contents: "7[3-5]*.ipynb"
          - section: A trained classifier
            contents: "7[6-9]*.ipynb"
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
