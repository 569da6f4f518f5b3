import ESPHomeAPI
import HubCore

/// The one entity of a device that a driver's settings name. It is looked for anew in each of the device's lists.
final class NamedPart {
    static let help = [
        "esphome": "An entity of an ESPHome device.", "node": "The device's name under `esphome`.",
        "esphome.entity": "The entity's name in the device's YAML.",
    ]

    let node: Node
    let name: String
    private(set) var part: Part?
    private let kinds: [EntityMessages]

    init(_ config: Config, kinds: [EntityMessages], hub: Context) {
        node = .named(in: config, hub: hub)
        name = config.value("entity", .line)
        self.kinds = kinds
        let health = DeviceHealth(config.path, hub: hub)
        node.onContents.append { [self] in
            guard let contents = node.contents else { return }
            part = find(in: contents)
            if part == nil { health.failed(trouble(in: contents)) {} } else { health.recovered() }
        }
        hub.status.addCheck(config.path, needsBroker: true) { [self] in
            guard let contents = node.contents else { return try node.findingWhileUnseen(by: hub) }
            guard part != nil else { throw trouble(in: contents) }
            return "\(node.name) has it."
        }
    }

    func find(in contents: Contents) -> Part? {
        let found = contents.parts(named: name, of: kinds)
        return found.count == 1 ? found[0] : nil
    }

    private func trouble(in contents: Contents) -> Failure {
        guard contents.parts(named: name, of: kinds).isEmpty else {
            return Failure("\(node.name) has several entities named \(name). Give each its own name")
        }
        let others = contents.parts.filter { part in kinds.contains { part.isOne(of: $0) } }.map(\.name).filter {
            !$0.isEmpty
        }
        let hint = others.isEmpty ? "" : ". It has \(others.joined(separator: ", ").abridged(to: 300).printable)"
        return Failure("\(node.name) has no \(kinds.map(\.name).joined(separator: " or ")) named \(name)\(hint)")
    }
}

extension Node {
    /// What `hubd doctor` says of a part of a device that has never answered. Only a running hub has asked it.
    func findingWhileUnseen(by hub: Context) throws(Failure) -> String {
        guard hub.isLive else { return "Start the hub to see whether \(name) has it." }
        throw Failure("The hub has not yet seen \(name). Check the device's power, address and key.")
    }
}
