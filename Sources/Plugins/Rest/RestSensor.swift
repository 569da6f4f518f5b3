import HubCore
import Templates

/// One sensor or binary sensor that is read from an answer.
final class RestSensor {
    let entity: Entity
    private let hub: Context
    private let world: World
    private let template, availability: Template?
    private let attributeNames: [String]
    private let path: [Substring]
    private let stateClass: String?
    private let isForced: Bool
    private let conversion: UnitConversion?

    init(_ domain: EntityID.Domain, _ config: Config, world: World, hub: Context) {
        (self.hub, self.world) = (hub, world)
        let title = config.optional("name", .line)
        let wished = config.optional("default_entity_id", .line).flatMap(EntityID.init)
        let name = wished?.name ?? (title ?? "REST \(domain.word)").slug ?? ""
        if !EntityID(domain, name).isWellFormed {
            config.fault("name", "no id can be made of it", fix: "Add default_entity_id: \(domain.word).price")
        }
        entity = hub.declare(domain, name, uniqueID: config.optional("unique_id", .line).map { "rest.\($0)" })
        entity.title = title
        entity.deviceClass = config.optional("device_class", .name)
        entity.isHidden = config.value("hidden", .flag, default: false)
        template = config.optional("value_template", .template) ?? nil
        availability = config.optional("availability", .template) ?? nil
        isForced = config.value("force_update", .flag, default: false)
        config.passOver("icon", "picture")
        let unit = config.optional("unit_of_measurement", .line)
        entity.unit = config.optional("shown_unit", .unit(like: unit)) ?? unit
        entity.precision = config.optional("precision", .precision)
        conversion = unit == entity.unit ? nil : UnitConversion(from: unit ?? "", to: entity.unit ?? "")
        stateClass = config.optional("state_class", .name)
        entity.attributes["state_class"] = stateClass.map(JSON.string)
        attributeNames = config.list("json_attributes", .line)
        path = config.optional("json_attributes_path", Self.path) ?? []
    }

    /// The part of JSONPath that names one place.
    private static var path: Format<[Substring]> {
        Format(example: "$.data[0]", placeholder: []) { text throws(BadValue) in
            guard !text.includes(".."), !text.contains(where: "*?(,".contains) else {
                throw BadValue("names more than one place", fix: "Write one like $.data[0].now")
            }
            // A name in quotes may hold dots.
            return text.trimmingPrefix("$").split(whereSeparator: "[]".contains).flatMap { part in
                "'\"".contains(part.first ?? " ") ? [part.dropFirst().dropLast()] : part.split(separator: ".")
            }
        }
    }

    /// `variables` is nil if the server has given no answer.
    func show(_ variables: [String: Value]?) {
        let before = entity.snapshot
        guard let variables, availability.map({ (try? $0.value(variables, in: world))?.asFlag == true }) != false else {
            entity.state = "unavailable"
            return
        }
        do {
            let text = try template?.text(variables, in: world) ?? variables["value"]?.text.trimmed ?? ""
            entity.attributes = try attributes(in: variables["value_json"])
            entity.state = try state(for: text)
        } catch {
            hub.complain("\(entity.id) cannot use the server's answer: \(error).")
            hub.status.setProblem("\(entity.id) cannot use the server's answer: \(error)")
            entity.state = "unknown"
        }
        guard entity.state == before.state, entity.attributes == before.attributes else { return }
        if isForced { entity.repeatState() } else { entity.updateDependents() }
    }

    private func state(for text: String) throws(Failure) -> String {
        if entity.id.domain == .binarySensor {
            return Int(text).map { $0 != 0 } ?? ["true", "on", "open", "yes"].contains(text.lowercased()) ? "on" : "off"
        }
        guard !["", "None", "unknown"].contains(text) else { return "unknown" }
        if entity.deviceClass == "timestamp" || entity.deviceClass == "date" {
            guard let time = Timestamp(text) else { throw Failure("it is no time") }
            return time.asState(isDay: entity.deviceClass == "date")
        }
        guard text.utf8.count <= 255 else {
            throw Failure("it is over 255 bytes. Pick a part of it with value_template")
        }
        guard entity.unit == nil && stateClass == nil || Double(text)?.isFinite == true else {
            throw Failure("it is no number")
        }
        return conversion?(state: text) ?? text.printableLines
    }

    private func attributes(in answer: Value?) throws(Failure) -> [String: JSON] {
        let found = path.reduce(answer) { value, step in
            guard let items = value?.list, let index = Int(step) else { return value?[String(step)] }
            let place = index < 0 ? items.count + index : index
            return items.indices.contains(place) ? items[place] : nil
        }
        let holder = found?.list?.first ?? found
        var attributes = Dictionary(attributeNames.compactMap { name in holder?[name].map { (name, $0.json) } }) { $1 }
        attributes["state_class"] = stateClass.map(JSON.string)
        guard JSON.object(attributes).text.utf8.count <= Limit.payloadBytes else {
            throw Failure("its attributes are over 64 KiB")
        }
        return attributes
    }
}
