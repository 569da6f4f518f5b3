import HubCore

// What covers and valves have in common.

/// The state of a cover or a valve that stands still. It is open at any position but 0.
func restingState(at percent: Double) -> String { percent == 0 ? "closed" : "open" }

extension MQTTEntity {
    /// Shows a cover or a valve as standing at a position.
    func rest(at percent: Double) {
        attributes["current_position"] = .number(percent)
        state = restingState(at: percent)
    }
}

extension Wiring {
    /// Wires `open_DOMAIN`, `close_DOMAIN` and `stop_DOMAIN`. `usualStop` is nil where a device must say that it stops.
    func wireTravel(of domain: String, to outlet: Outlet?, usualStop: String?, isAssumed: Bool) {
        on(
            "open_\(domain)", send: settings.payload("payload_open", "OPEN"), to: outlet,
            assuming: isAssumed ? "open" : nil)
        on(
            "close_\(domain)", send: settings.payload("payload_close", "CLOSE"), to: outlet,
            assuming: isAssumed ? "closed" : nil)
        on("stop_\(domain)", send: settings.payload("payload_stop", usualStop), to: outlet)
    }
}
