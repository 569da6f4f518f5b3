import HubCore

/// One entity as the bridge offers it.
final class Accessory {
    static let identifyID = 2

    let id: Int
    let entity: Entity
    var service: Service
    /// Values that were written, and that the entity has yet to reach.
    private var wishes: Service.Values = [:]
    private let lapse: HubTimer
    private let hub: Context
    private let onChange: (Accessory) -> Void

    init(id: Int, entity: Entity, service: Service, hub: Context, onChange: @escaping (Accessory) -> Void) {
        self.id = id
        self.entity = entity
        self.service = service
        self.hub = hub
        lapse = hub.timer()
        self.onChange = onChange
    }

    func value(of characteristic: Characteristic) -> Double? {
        characteristic.value.map { wishes[characteristic.kind] ?? $0 }
    }

    /// Carries out a controller's write. Returns false if a command was refused.
    func write(_ values: Service.Values, for controller: String) -> Bool {
        defer { changed(isMoving: true) }
        let reason = "someone asked through HomeKit (controller \(controller.prefix(8).description.printable))"
        for (action, data) in service.orders(values) {
            var command = Command(action, data: data, from: .local(by: HomeKit.key, via: HomeKit.key, reason: reason))
            command.isAttended = true
            let reply = hub.commands.perform(command, on: entity)
            guard reply.error != nil else { continue }
            hub.complain("HomeKit's \(action) for \(entity.id) was refused: \(reply.message ?? "")")
            return false
        }
        if service.patience > .zero { wishes.merge(values) { $1 } }
        return true
    }

    /// Only a write or a movement renews the wishes' time. Other reports would keep a wish that was ignored for ever.
    func changed(isMoving: Bool) {
        for reached in service.characteristics where reached.value == wishes[reached.kind] {
            wishes[reached.kind] = nil
        }
        if isMoving, !wishes.isEmpty {
            lapse.start(after: service.patience) { [self] in
                wishes = [:]
                onChange(self)
            }
        }
        onChange(self)
    }

    // MARK: Its description

    var information: [Int: String] {
        Self.information(
            name: entity.label, maker: entity.device?.manufacturer,
            model: entity.device?.model ?? entity.id.domain.word,
            serial: entity.uniqueID)
    }

    var json: JSON {
        let characteristics = service.characteristics.map { one -> JSON in
            let shown = value(of: one) ?? one.whileUnknown ?? one.choices?.first ?? one.range.lowerBound
            return .object(one.description.merging(["value": .number(shown)]) { $1 })
        }
        return Self.json(id: id, information, serviceType: service.kind.rawValue, characteristics)
    }

    /// The texts that every accessory has, by the ids of their characteristics.
    static func information(name: String, maker: String?, model: String, serial: String) -> [Int: String] {
        // The Home app takes only a name that has letters, digits and spaces.
        let words = name.split { !$0.isLetter && !$0.isNumber }.joined(separator: " ")
        let texts = [3: maker ?? "hubd", 4: model, 5: words.isEmpty ? "Accessory" : words, 6: serial, 7: "1.0"]
        return texts.mapValues { text in
            var short = text.printable.prefix(64)
            while short.utf8.count > 64 { short.removeLast() }
            return short.count < 2 ? "\(short)00" : String(short).trimmed
        }
    }

    static func json(id: Int, _ information: [Int: String], serviceType: Int, _ characteristics: [JSON]) -> JSON {
        let types = [3: "20", 4: "21", 5: "23", 6: "30", 7: "52"]
        let identify: JSON = ["iid": .number(Double(identifyID)), "type": "14", "format": "bool", "perms": ["pw"]]
        let texts = information.sorted(by: \.key).map { text($1, id: $0, type: types[$0] ?? "") }
        return [
            "aid": .number(Double(id)),
            "services": [
                ["iid": 1, "type": "3E", "characteristics": .array([identify] + texts)],
                [
                    "iid": 8, "type": .string(String(serviceType, radix: 16, uppercase: true)),
                    "primary": .bool(id != Bridge.id),
                    "characteristics": .array(characteristics),
                ],
            ],
        ]
    }

    static func text(_ value: String, id: Int, type: String) -> JSON {
        [
            "iid": .number(Double(id)), "type": .string(type), "format": "string", "perms": ["pr"],
            "value": .string(value),
        ]
    }
}
