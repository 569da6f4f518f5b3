import HubCore
import Services

// Devices, areas, floors and labels. A device's id is the first identifier that it announces.
extension Library {
    static let groupings: [String: Function] = {
        var all: [String: Function] = [
            "device_id": Function("lookup") { Value(try $0.device()?.id) },
            "device_name": Function("lookup") { Value(try $0.device()?.name) },
            "device_attr": Function("lookup name") { try $0.deviceAttribute() },
            "is_device_attr": Function("lookup name value") {
                .bool(try $0.deviceAttribute().equals($0.required("value")))
            },
            "areas": Function("") { Value(words: try $0.entities()?.areas.map(\.id)) },
            "area_id": Function("lookup") { Value(try $0.area()?.id) },
            "area_name": Function("lookup") { Value(try $0.area()?.name) },
            "floors": Function("") { Value(distinct: try $0.entities()?.areas.compactMap(\.floor)) },
            "floor_id": Function("lookup") { Value(try $0.floor()) },
            "floor_name": Function("lookup") { Value(try $0.floor()) },
            "floor_areas": Function("lookup") { call in
                Value(words: try call.entities()?.areas.filter { $0.floor == call.value.text.slug }.map(\.id))
            },
            "label_areas": Function("lookup") { call in
                Value(
                    words: try call.entities()?.areas.filter { $0.labels.contains(call.value.text.slug ?? "") }.map(
                        \.id))
            },
            "labels": Function("lookup") { call in
                guard call.positional.isEmpty else {
                    return Value(words: try (call.entity()?.labels ?? call.area()?.labels)?.sorted())
                }
                return Value(
                    distinct: try call.entities().map {
                        ($0.all.flatMap(\.labels) + $0.areas.flatMap(\.labels)).sorted()
                    })
            },
            "is_hidden_entity": Function("lookup") { .bool($0.entity()?.isHidden == true) },
            // Every device is behind the broker.
            "integration_entities": Function("lookup") { call in
                Value(
                    words: try call.entities()?.all.filter { call.value == "mqtt" && $0.isDiscovered }.map(
                        \.id.description))
            },
            "distance": Function("*") { try $0.distance() },
        ]
        for grouping in Grouping.allCases {
            all["\(grouping)_entities"] = Function("lookup") {
                Value(words: try $0.entities()?.members(of: grouping, $0.value.text).map(\.id.description))
            }
        }
        for grouping in [Grouping.area, .label] {
            all["\(grouping)_devices"] = Function("lookup") {
                Value(distinct: try $0.entities()?.members(of: grouping, $0.value.text).compactMap(\.device?.id))
            }
        }
        return all
    }()
}

extension Call {
    /// Returns the hub's entities, and charges the rendering for going through them all.
    fileprivate func entities() throws -> Entities? {
        try rendering.spend((rendering.world.entities?.all.count ?? 0) / 8)
        return rendering.world.entities
    }

    fileprivate func entity() -> Entity? { EntityID(value.text).flatMap { rendering.world.entities?[$0] } }

    fileprivate func device() throws -> Device? {
        try entity().map(\.device) ?? entities()?.members(of: .device, value.text).first?.device
    }

    fileprivate func area() throws -> Area? {
        let areas = try entities()?.areas ?? []
        let name = try entity()?.area ?? entities()?.members(of: .device, value.text).first?.area
        return areas.first { $0.name == name || $0.id == value.text || $0.name.lowercased() == value.text.lowercased() }
    }

    fileprivate func floor() throws -> String? {
        try area()?.floor ?? entities()?.areas.compactMap(\.floor).first { $0 == value.text.slug }
    }

    fileprivate func deviceAttribute() throws -> Value {
        guard let device = try device() else { return .null }
        switch try string("name") {
        case "name": return .string(device.name)
        case "id": return .string(device.id)
        case "manufacturer": return Value(device.manufacturer)
        case "model", "model_id": return Value(device.model)
        case "area_id": return Value(try area()?.id)
        case "identifiers": return .list([.tuple(["mqtt", .string(device.id)])])
        default: return .null
        }
    }

    /// Kilometres between two points, or from home to one. A point is two numbers, a zone, or an entity with coordinates.
    fileprivate func distance() throws -> Value {
        let places = rendering.world.places
        var rest = positional[...]
        var points = [Place]()
        while let first = rest.popFirst() {
            let state = if case .state(let entity) = first { entity } else { try rendering.state(of: first.text) }
            let numbers =
                state.map { [$0.attributes["latitude"], $0.attributes["longitude"]] } ?? [first, rest.popFirst()]
            if let zone = places.first(where: { "zone.\($0.name)" == state?.id }) {
                points.append(zone)
            } else if let latitude = numbers[0]?.asNumber, let longitude = numbers[1]?.asNumber {
                points.append(Place(name: "", latitude: latitude, longitude: longitude, radius: 0))
            } else {
                return .null
            }
        }
        points += places.filter { $0.name == "home" }
        guard points.count >= 2 else { return .null }
        return .float(points[0].distance(toLatitude: points[1].latitude, longitude: points[1].longitude) / 1000)
    }
}

extension Value {
    fileprivate init(words: [String]?) { self = .list((words ?? []).map(Value.string)) }

    fileprivate init(distinct words: [String]?) {
        var seen: Set<String> = []
        self.init(words: words?.filter { seen.insert($0).inserted })
    }
}
