import HubCore

/// What a gateway does in a house that has `discovery`.
extension House {
    static func discovering(_ settings: String = "{}", more: String = "") throws -> House {
        try House(edits: ["arrival:": "discovery: \(settings)\n\(more)\narrival:"]).at(100)
    }

    /// `path` is such as `light/hall`. Members are a JSON object's, without its braces.
    func announce(_ path: String, _ members: String) {
        hub.receive("homeassistant/\(path)/config", "{\(members)}", retained: true)
    }

    func withdraw(_ path: String) { send("homeassistant/\(path)/config", "") }

    func state(_ entity: String) -> String? { hub.state(of: entity) }

    /// What `hubd call` has the hub send to devices, each as its topic and payload; or else the refusal's word.
    func call(_ line: String) throws -> [String] {
        let before = hub.sent.count
        let reply = try hubd(["call"] + line.split(separator: " ").map(String.init))
        let sent = hub.sent[before...].filter { !$0.topic.hasPrefix("hub/") }.map { "\($0.topic) \($0.payload)" }
        return sent + [reply["error"].string].compactMap(\.self)
    }

    /// The notes that `hubd devices` has.
    func deviceNotes() throws -> [String] {
        try hubd("devices")["devices"].array?.compactMap { $0["note"].string } ?? []
    }
}
