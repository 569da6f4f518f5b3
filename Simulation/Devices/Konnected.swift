import ESPHomeAPI
import HubCore
import StandIns

/// One of Konnected's boards. Told to close, it flashes and beeps for five seconds, and then acts without looking again.
final class Konnected {
    /// A blaQ's line to the opener. A GDOv2-S has a contact at the floor instead.
    private(set) var line: SecurityPlus?
    private let node: ESPHomeNode
    private let coils: (relay: Coil, light: Coil, buzzer: Coil)
    private let cover: NodeStandIn.Part
    private var isWarning = false
    private var (warnings, travels) = (0, 0)

    private var world: World { node.world }

    init(
        _ name: String, coils: (relay: Coil, light: Coil, buzzer: Coil), opener: Opener, contact: Reed?,
        network: Network
    ) {
        node = ESPHomeNode(name, project: "konnected.garage-door-gdov2-\(contact == nil ? "q" : "s")", network: network)
        self.coils = coils
        cover = node.api.add(.cover, "Garage Door", ["class": "garage"], state: ["position": 1])
        coils.relay.isReachable = { [node] in node.api.isConnected }
        node.onPowerLoss = { [self] in
            endWarning()
            cover.show(.idle, at: 1)
        }
        if let contact { wire(contact) } else { wire(to: opener) }
    }

    private func warn(then act: @escaping () -> Void) {
        (isWarning, warnings) = (true, warnings + 1)
        coils.buzzer.set(true)
        for step in 0...10 {
            world.after(step * 500) { [self, mine = warnings] in
                guard mine == warnings else { return }
                if step == 0 { coils.relay.couldBeRecalled = true }
                if !node.api.isConnected { coils.relay.couldBeRecalled = false }
                guard step == 10 else { return coils.light.set(step.isMultiple(of: 2)) }
                endWarning()
                act()
                coils.relay.couldBeRecalled = true
            }
        }
    }

    private func endWarning() {
        (isWarning, warnings) = (false, warnings + 1)
        coils.buzzer.set(false)
        coils.light.set(false)
    }

    // MARK: The blaQ

    private func wire(to opener: Opener) {
        let line = SecurityPlus(node, light: "Garage Light", opener: opener, coil: coils.relay, hasBeam: true)
        let synced = node.api.add(.binarySensor, "Synced")
        self.line = line
        line.onStatus = { [self] status, position in
            // While it warns, it shows nothing but a closing that someone else has begun.
            guard !isWarning || status == .closing else { return }
            if isWarning { endWarning() }
            cover.show(status == .opening ? .opening : status == .closing ? .closing : .idle, at: position)
        }
        cover.onOrder = { [self] in if synced.state["state"] == true { obey($0, on: line) } }
        node.onBoot = {
            synced.state = [:]
            line.boot { synced.state = ["state": true] }
        }
        node.onBoot()
    }

    private func obey(_ order: Record, on line: SecurityPlus) {
        guard !order.flag("stop") else {
            if isWarning { cover.show(.idle, at: 1) }
            endWarning()
            return line.order(.none)
        }
        let opens = order["position"] == 1
        guard order["position"].number != cover.position, cover.operation != (opens ? .opening : .closing) else {
            return
        }
        endWarning()
        if cover.operation != .idle { line.order(.none) }
        guard !opens else { return line.order(.up) }
        cover.show(.closing, at: cover.position)
        warn { line.order(.down) }
    }

    // MARK: The GDOv2-S

    private func wire(_ contact: Reed) {
        node.onBoot = node.addContact("Wired Sensor", contact, isOnWhenClosed: false, filter: 200) { [cover] in
            cover.show(.idle, at: $0 ? 0 : 1)
        }
        cover.onOrder = { [self] order in
            // Each order ends the action that is running, and with it the press that would follow the warning.
            endWarning()
            if order.flag("stop") {
                if cover.operation != .idle { press(as: .idle) }
            } else if order["position"] == 1 {
                if cover.position == 0 { press(as: .opening) }
            } else if cover.position == 1 {
                warn { self.press(as: .closing) }
            }
        }
    }

    private func press(as operation: CoverOperation) {
        coils.relay.set(true, for: 300)
        cover.show(operation, at: cover.position)
        travels += 1
        world.after(minute) { [self, mine = travels] in if mine == travels { cover.show(.idle, at: cover.position) } }
    }
}
