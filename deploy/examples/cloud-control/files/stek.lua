-- Returns the options for addTLSLocal and addDOHLocal, and reloads the keys
-- within a second of a change to their file.
function sharedTicketKeys(path, keep)
  local function read()
    local file = io.open(path, "rb")
    if not file then return nil end
    local keys = file:read("*a")
    file:close()
    return keys
  end

  local loaded, earlier = read(), maintenance
  function maintenance()
    if earlier then earlier() end
    local keys = read()
    if keys and keys ~= loaded then
      reloadAllCertificates()
      loaded = keys
      infolog("Reloaded the ticket keys")
    end
  end

  -- dnsdist's own rotation, and its session cache, would differ between instances.
  return {provider = "openssl", ticketKeyFile = path, numberOfTicketsKeys = keep or 5,
    ticketsKeysRotationDelay = 0, numberOfStoredSessions = 0}
end
