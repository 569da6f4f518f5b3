import HubCore

enum Proximity: String {
    case immediate, near, far, unknown

    init(metres: Double?) {
        self = metres.map { $0 < 1 ? .immediate : $0 < 4 ? .near : .far } ?? .unknown
    }

    static func attributes(distance: Double?) -> [String: JSON] {
        [
            "distance": distance.map { .number(($0 * 10).rounded() / 10) } ?? .null,
            "proximity": .string(Proximity(metres: distance).rawValue),
        ]
    }
}
