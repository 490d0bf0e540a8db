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
      - section: Start
        contents: "0*.ipynb"
      - section: "Paper 1: VNS and CMO"
        contents: "1*.ipynb"
      - section: "Paper 2: ATVMF and feature selection"
        contents: "2*.ipynb"
      - section: Beyond the papers
        contents:
          - section: Simulation, search and validation
            contents: "3[0-2]*.ipynb"
          - section: Diagnosis
            contents: "3[3-5]*.ipynb"
          - section: Health and remaining life
            contents: "3[6-8]*.ipynb"
          - section: Results
            contents: "39*.ipynb"
      - section: How to
        contents: "4*.ipynb"
      - section: Reference
        contents: "5*.ipynb"
      - text: "---"
      - section: Internals
        contents:
          - section: Foundations and types
            contents: "internals/6*.ipynb"
          - section: Reading files
            contents: "internals/7*.ipynb"
          - section: Results and studies
            contents: "internals/8*.ipynb"
          - section: Commands, reports and widgets
            contents: "internals/9*.ipynb"

metadata-files: [nbdev.yml]
