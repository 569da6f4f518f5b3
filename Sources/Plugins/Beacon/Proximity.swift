import HubCore

enum Proximity: String {
    case immediate, near, far, unknown

    init(metres: Double?) {
        self = metres.map { $0 < 1 ? .immediate : $0 < 4 ? .near : .far } ?? .unknown
    }

    /// Adds a beacon's entity to `hubd status`.
    static func addStatus(of entity: Entity, hub: Context) {
        hub.addStatus(to: "beacons") {
            [
                "name": .string(entity.id.name),
                "heard": entity.state == "unknown" ? "unknown" : .bool(entity.state == "on"),
                "metres": entity.attributes["distance"] ?? .null,
            ]
        }
    }

    static func attributes(distance: Double?) -> [String: JSON] {
        [
            "distance": distance.map { .number(($0 * 10).rounded() / 10) } ?? .null,
            "proximity": .string(Proximity(metres: distance).rawValue),
        ]
    }
}
