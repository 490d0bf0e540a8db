project:
  output-dir: _docs

website:
  title: "bearing_vns"
  site-url: "/"
  description: "Health states of rolling bearings from vibration and temperature: a package and a book"
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown
