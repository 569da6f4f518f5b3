import Drivers
import ESPHomeAPI
import HubCore
import Signals

/// A device's binary sensor, as a contact. A device reports each change, so its answer to a ping proves the last report.
final class NodeInput: Witness {
    static var driver: InputDriver {
        let help = ["esphome.closed": "What the sensor says while the contact is closed, or the beam whole."]
        return InputDriver(ESPHome.key, keyHelp: NamedPart.help.merging(help) { $1 }, make: NodeInput.init)
    }

    let proof = Proof.answer
    var onChange: () -> Void = {}
    var onWord: () -> Void = {}
    private(set) var reading = Reading.offline

    private let sensor: NamedPart
    private let isOnWhenClosed: Bool

    private init(_ config: Config, hub: Context) {
        sensor = NamedPart(config, kinds: [.binarySensor], hub: hub)
        isOnWhenClosed = config.value("closed", .word("off", "on"), default: "off") == "on"
        sensor.node.onChange.append(look)
        sensor.node.onState.append { [self] part, _ in if part === sensor.part { look() } }
    }

    func ask() { sensor.node.probe(then: look) }

    private func look() {
        let new: Reading =
            if sensor.node.isOnline, let part = sensor.part {
                part.reading(closedIf: isOnWhenClosed)
            } else { .offline }
        if exchange(&reading, with: new) != new { onChange() }
        if new.isDefinite { onWord() }
    }
}

extension Part {
    /// Reads a binary sensor as a contact, which is silent while the sensor has no state.
    func reading(closedIf isOnWhenClosed: Bool) -> Reading {
        isOn.map { $0 == isOnWhenClosed ? .closed : .open } ?? .silent
    }
}
