-- Mend the links that nbdev adds.
function Link(link)
  -- It links each definition to a repository, and this project names none.
  if link.target:match("^/?blob/") then
    return {}
  end
  -- It links each name in backticks, even one that is a link already. Ours stays.
  if pandoc.utils.stringify(link.content):match("^%[.+%]%(.+%)$") then
    link.content = link.content:filter(function(part)
      return part.t == "Code"
    end)
    return link
  end
end
