-- Give the style sheet what it needs to fit a page on a phone.

-- MathML breaks no lines. Formulas that stand side by side become pieces that can.
function Math(math)
  if math.mathtype ~= "DisplayMath" then
    return nil
  end
  local pieces, pending = {}, ""
  for part in (math.text .. "\\qquad"):gmatch("(.-)\\qquad") do
    pending = pending .. part
    local function count(pattern)
      return select(2, pending:gsub(pattern, ""))
    end
    local whole = count("{") == count("}")
      and count("\\begin") == count("\\end")
      and count("\\left%A") == count("\\right%A")
    if not whole then
      pending = pending .. "\\qquad "
    elseif pending:match("%S") then
      table.insert(pieces, pandoc.Span(pandoc.Math("DisplayMath", pending)))
      pending = ""
    end
  end
  return pandoc.Span(pending:match("%S") and { math } or pieces, { class = "formulas" })
end

function Table(table)
  return pandoc.Div(table, { class = "scrolls" })
end

-- Printed sentences wrap. Printed columns must not.
function CodeBlock(block)
  if #block.classes == 0 and block.text:match("%S  +%S") then
    return pandoc.Div(block, { class = "columns-of-text" })
  end
end
