import HubCore
import Services

// The hub's actions as Home Assistant's services, and its settings as that one's configuration.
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

    /// A limited token learns only roughly where the house is, which is enough to work out the sun.
    func configuration(for rights: Rights) -> JSON {
        let home = Place.home(in: hub)
        func degrees(_ exact: Double?) -> JSON { .number(exact?.rounded(decimals: rights.hasWholeHouse ? 6 : 0) ?? 0) }
        let isAmerican = hub.entities.all.first { $0.deviceClass == "temperature" && $0.isDiscovered }?.unit == "°F"
        let units: JSON = [
            "length": "km", "accumulated_precipitation": "mm", "area": "m²", "mass": "g", "pressure": "Pa",
            "temperature": isAmerican ? "°F" : "°C", "volume": "L", "wind_speed": "m/s",
        ]
        return [
            "state": "RUNNING", "version": .string(HomeAssistantAPI.version),
            "location_name": .string(home?.title ?? "Home"),
            "latitude": degrees(home?.latitude), "longitude": degrees(home?.longitude), "elevation": 0,
            "radius": .number(home?.radius ?? 100), "time_zone": .string(LocalTime.zoneName), "unit_system": units,
            "components": components, "config_dir": "", "config_source": "yaml", "country": .null, "currency": "EUR",
            "language": "en", "debug": false, "recovery_mode": false, "safe_mode": false, "external_url": .null,
            "internal_url": .null, "allowlist_external_dirs": [], "allowlist_external_urls": [],
            "whitelist_external_dirs": [], "logging": ["log_file_disabled_reason": .null],
        ]
    }

    var components: JSON {
        let own = ["api", "config", "homeassistant", "http", "logbook", "websocket_api"]
        let history = hub.services.all(RecordedStates.self).isEmpty ? [] : ["history", "recorder"]
        return .array((own + history + hub.entities.domains.map(\.name.word)).sorted().map(JSON.string))
    }
}
