import HubCore

// What the automations and Home Assistant's API have in common about events.

extension Journal {
    /// Home Assistant's name for the journal's `button`.
    public static let buttonEvent = "mobile_app_notification_action"

    /// Calls `handler` with each new entry as the event that an automation or a client hears, once for each of its names.
    public func onEntryAsEvent(_ handler: @escaping (_ type: String, _ data: () -> JSON) -> Void) {
        onEvent { type, entry in
            func data() -> JSON { .object(entry.merging(["entity_id": entry["entity"] ?? .null]) { $1 }) }
            handler(type, data)
            if type == "button" { handler(Self.buttonEvent, data) }
        }
    }
}

/// How many triggers listen for each type of event. The automations provide this.
public struct EventListeners {
    public let counts: () -> [String: Int]

    public init(counts: @escaping () -> [String: Int]) { self.counts = counts }
}
