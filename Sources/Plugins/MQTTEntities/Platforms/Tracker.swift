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
        let whereabouts = Whereabouts()
        wiring.read("state_topic", with: wiring.reader("value_template")) { tracker, text in
            whereabouts.namedPlace = text == reset ? nil : places[text] ?? text
            try whereabouts.show(on: tracker)
        }
        if !settings.has("json_attributes_topic") { settings.require("state_topic") }
        wiring.wired.onAttributes = { tracker in
            // The coordinates are removed, since the hub's topics and its page never show where someone is.
            let point = ["latitude", "longitude"].compactMap {
                tracker.furtherAttributes.removeValue(forKey: $0)?.number
            }
            guard point.count == 2 else { return }
            let accuracy = tracker.furtherAttributes["gps_accuracy"]?.number ?? 0
            let distances = tracker.hub.services.all(Place.self).map {
                (place: $0, metres: $0.distance(toLatitude: point[0], longitude: point[1]))
            }
            whereabouts.around = distances.filter { $0.metres - accuracy < $0.place.radius }
                .sorted { ($0.place.radius, $0.metres) < ($1.place.radius, $1.metres) }.map(\.place)
            try? whereabouts.show(on: tracker)
        }
    }

    /// What a tracker has last said. A place that it names counts over its coordinates.
    private final class Whereabouts {
        var namedPlace: String?
        /// The fences that its circle of accuracy reaches, the smallest first, or nil before it has given a position.
        var around: [Place]?

        func show(on tracker: MQTTEntity) throws {
            let named = namedPlace.map { name in tracker.hub.services.all(Place.self).filter { $0.state == name } }
            try tracker.set(nil, to: JSON(namedPlace ?? around.map { $0.first?.state ?? "not_home" }))
            tracker.attributes["in_zones"] = .array((named ?? around ?? []).map { "zone.\($0.name)" })
        }
    }
}
