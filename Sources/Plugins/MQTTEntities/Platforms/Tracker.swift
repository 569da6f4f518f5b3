import HubCore
import Services

enum TrackerPlatform: Platform {
    static let domain = "device_tracker"

    static func usualName(_ settings: Settings) -> String? { nil }

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let places = [settings.text("payload_home", "home"): "home"].merging([
            settings.text("payload_not_home", "not_home"): "not_home"
        ]) { $1 }
        let reset = settings.text("payload_reset", "None")
        wiring.wired.attributes["source_type"] = .string(settings.text("source_type", "gps"))
        let namesPlace = wiring.show(
            "state_topic", with: wiring.reader("value_template"),
            Reading { text, _ in text == reset ? .null : .string(places[text] ?? text) })
        if !settings.has("json_attributes_topic") { settings.require("state_topic") }
        wiring.wired.onAttributes = { tracker in
            // The coordinates are removed, since the hub's topics and its page never show where someone is.
            let point = ["latitude", "longitude"].compactMap {
                tracker.furtherAttributes.removeValue(forKey: $0)?.number
            }
            guard !namesPlace, point.count == 2 else { return }
            let around = tracker.hub.services.all(Place.self).filter {
                $0.distance(toLatitude: point[0], longitude: point[1]) <= $0.radius
            }
            tracker.state = around.min { $0.radius < $1.radius }?.name ?? "not_home"
        }
    }
}
