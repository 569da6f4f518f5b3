import Drivers
import ESPHomeAPI
import HubCore

/// A device's switch or light, as a relay, a light or a buzzer. A relay may also be a button, which times its own pulse.
final class NodeOutput: Output {
    static var driver: OutputDriver {
        let help = [
            "esphome.momentary": "Whether the switch presses the button by itself. The hub then never switches it off."
        ]
        return OutputDriver(ESPHome.key, keyHelp: NamedPart.help.merging(help) { $1 }, make: NodeOutput.init)
    }

    var onChange: () -> Void = {}
    var isOnline: Bool { node.isOnline && output.part != nil || node.isImaginary }

    private let output: NamedPart
    private let role: OutputRole
    private let isMomentary: Bool
    private let confirmations: Confirmations
    private var isOn = false

    private var node: Node { output.node }

    private init(_ config: Config, role: OutputRole, hub: Context) {
        self.role = role
        output = NamedPart(config, kinds: [.switch, .light] + (role.isRelay ? [.button] : []), hub: hub)
        isMomentary = role.isRelay && config.value("momentary", .flag, default: false)
        confirmations = Confirmations(hub: hub)
        config.claim("the entity \(output.name.slug ?? output.name) of \(node.name)", sharedAs: role.sharedAs)
        node.claims.append(Node.Claim(section: config.path, movesDoor: role.isRelay, part: output.find))
        node.onChange.append { [self] in
            if node.isOnline, output.part?.isOn != isOn { set(on: isOn) }
            onChange()
        }
        // A flashing lamp's reports lag behind its orders, so either state shows that it is reached.
        node.onState.append { [self] part, _ in
            if part === output.part, role.isLight || part.isOn == isOn { confirmations.arrive() }
        }
        hub.onStop { [self] in
            if role.isRelay || !role.isLight && (isOn || output.part?.isOn == true) { set(on: false) }
        }
    }

    func set(on: Bool) {
        isOn = on
        if let part = output.part, !part.isOne(of: .button), !isMomentary { node.order(part, order(on: on)) }
    }

    func probe(then: @escaping () -> Void) { node.probe(then: then) }

    /// A device says nothing to an order that changes nothing, so then its answer to a ping must do.
    func confirm(then: @escaping () -> Void) {
        confirmations.wait(then: then)
        node.probe { [self] in if output.part?.isOn == isOn || node.isImaginary { confirmations.arrive() } }
    }

    func pulse(for length: Duration, to direction: Direction) {
        guard let part = output.part else { return }
        let timesItself = isMomentary || part.isOne(of: .button)
        node.orderAtOnce(part, order(on: true), ending: timesItself ? nil : (order(on: false), length))
    }

    /// A light would otherwise fade for a second. A warning is as bright as it goes.
    private func order(on isOn: Bool) -> [String: JSON] {
        let dims = output.part?.listing.wholes("modes").contains { $0 & 2 != 0 } == true
        return ["state": .bool(isOn), "transition": 0].with(["brightness": 1], if: isOn && dims)
    }
}
