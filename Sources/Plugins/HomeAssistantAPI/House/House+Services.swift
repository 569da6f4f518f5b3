import HubCore
import Services

// The hub's actions as Home Assistant's services.
extension House {
    /// The services by their domains. A limited token does not learn the names of scripts and notifiers that are not its own.
    func services(for rights: Rights) -> [String: JSON] {
        let domains = Dictionary(hub.entities.domains.map { ($0.name, $0) }) { $1 }
        var all: [String: [String: JSON]] = [:]
        for id in hub.commands.names.compactMap(EntityID.init) {
            let offered = hub.commands.offered("\(id)")
            guard offered == nil || rights.maySee(hub.entities[id]) else { continue }
            let isForAnyDomain = id.domain.word == "homeassistant"
            guard let action = offered ?? domains[isForAnyDomain ? .switch : id.domain]?[id.name] else { continue }
            let fields = (action.fields ?? []).filter { !Targets.keys.contains($0.name) }
            var description: [String: JSON] = [
                "name": .string(id.name), "description": .string(action.summary),
                "fields": .object(Dictionary(fields.map { ($0.name, ["required": .bool($0.isRequired)]) }) { $1 }),
            ]
            if offered == nil || action.fields?.contains(where: { $0.name == "entity_id" }) == true {
                description["target"] = isForAnyDomain ? [:] : ["entity": [["domain": [.string(id.domain.word)]]]]
            }
            // AppDaemon asks for a response only where this is there.
            if offered != nil, id.name.hasPrefix("get_") { description["response"] = ["optional": false] }
            if offered != nil, ["script", "shell_command", "rest_command"].contains(id.domain.word) {
                description["response"] = ["optional": true]
            }
            all[id.domain.word, default: [:]][id.name] = .object(description)
        }
        return all.mapValues(JSON.object)
    }

    /// Calls a service. `finish` gets the reply once all that follows at once has happened. No client attends a door.
    func call(_ action: String, data: [String: JSON], for caller: Caller, then finish: @escaping (Reply) -> Void) {
        let origin = Origin.local(
            by: caller.name, via: "api", reason: "\(caller.name) asked through the Home Assistant API")
        func end(_ given: Reply) {
            var reply = given
            if reply.error == "no_such_action" {
                reply = lacking(action, for: caller, error: "no_such_action", message: "Service \(action) not found.")
            }
            hub.afterCommit { [reply] in finish(reply) }
        }
        func complain(of passed: [String]) {
            let names = passed.joined(separator: ", ").abridged(to: 300).printable
            hub.complain(
                "\(caller.name)'s \(action) has passed over what is missing, offline or of another kind: \(names).")
        }
        guard let script = EntityID(action), script.domain.word == "script", hub.entities[script] != nil else {
            return hub.commands.call(forgiving: action, data: data, from: origin, onPassingOver: complain, finish: end)
        }
        engine.follow(script, start: { hub.commands.call(action, data: data, from: origin) }, then: end)
    }

}
