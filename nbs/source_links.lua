-- nbdev links each definition to a repository, and this project names none: drop those links.
function Link(link)
  if link.target:match("^/?blob/") then
    return {}
  end
end
