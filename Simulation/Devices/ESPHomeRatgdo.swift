import HubCore
import StandIns

/// A ratgdo with its ESPHome firmware. It calls any door open when it starts, and assumes the end of a late travel.
final class ESPHomeRatgdo {
    /// The line to the opener, unless the board reads limit switches.
    private(set) var line: SecurityPlus?
    private let node: ESPHomeNode
    private let coil: Coil
    private let cover: NodeStandIn.Part
    private let hasBeam: Bool
    /// The whole seconds that the board has timed for each way. It keeps them across a loss of power.
    private var durations: [SecurityPlus.Status: NodeStandIn.Part] = [:]
    private var door: SecurityPlus.Status?
    private var startedAt: Time?
    private var closesOnceStopped = false
    private var orders = 0
    private var limits = (bottom: false, top: false)

    private var world: World { node.world }

    init(
        _ name: String, coil: Coil, opener: Opener, limitSwitches: (bottom: Reed, top: Reed)?, hasBeam: Bool,
        network: Network
    ) {
        node = ESPHomeNode(name, project: "ratgdo.esphome", network: network)
        (self.coil, self.hasBeam) = (coil, hasBeam)
        cover = node.api.add(.cover, "Door", ["class": "garage"], state: ["position": 1])
        durations = [
            .opening: node.api.add(.number, "Opening duration"), .closing: node.api.add(.number, "Closing duration"),
        ]
        coil.isReachable = { [node] in node.api.isConnected }
        cover.onOrder = { [self] in $0.flag("stop") ? stop() : $0["position"] == 1 ? open() : close() }
        node.onPowerLoss = { [self] in
            (door, startedAt, closesOnceStopped, orders, limits) = (nil, nil, false, orders + 1, (false, false))
            cover.show(.idle, at: 1)
        }
        if let limitSwitches { wire(limitSwitches) } else { wire(to: opener) }
    }

    private func wire(to opener: Opener) {
        let line = SecurityPlus(node, light: "Light", opener: opener, coil: coil, hasBeam: hasBeam)
        let openings = node.api.add(.sensor, "Openings")
        self.line = line
        line.onStatus = receive
        node.onBoot = {
            openings.state = ["is_missing": true]
            line.boot { openings.state = ["state": 1] }
        }
        node.onBoot()
    }

    private func wire(_ switches: (bottom: Reed, top: Reed)) {
        node.api.add(.binarySensor, "Obstruction")
        let readers = [(switches.bottom, "Close"), (switches.top, "Open")].map { reed, end in
            node.addContact("\(end) limit switch", reed, isOnWhenClosed: true, filter: 500) { [self] isClosed in
                let before = limits
                if reed === switches.top { limits.top = isClosed } else { limits.bottom = isClosed }
                let state =
                    limits.top
                    ? .open : limits.bottom ? .closed : before.top ? .closing : before.bottom ? .opening : door
                if let state { receive(state, position: 0.5) }
            }
        }
        node.onBoot = { for read in readers { read() } }
    }

    private func duration(of way: SecurityPlus.Status) -> Time {
        Int(durations[way]?.state["state"]?.number ?? 0) * second
    }

    private func receive(_ new: SecurityPlus.Status, position: Double) {
        guard case let old = exchange(&door, with: new), old != new else { return }
        if let old, let startedAt, duration(of: old) == 0,
            old == .opening && new == .open || old == .closing && new == .closed
        {
            durations[old]?.state = ["state": JSON((world.now - startedAt) / second)]
        }
        startedAt = old == .closed && new == .opening || old == .open && new == .closing ? world.now : nil
        switch new {
        case .open, .closed: cover.show(.idle, at: new == .open ? 1 : 0)
        case .opening, .closing: cover.show(new == .opening ? .opening : .closing, at: cover.position)
        case .stopped:
            orders += 1
            cover.show(.idle, at: old.map(duration) == 0 ? cover.position : position)
        }
        if exchange(&closesOnceStopped, with: false), new == .stopped { act(.down) }
    }

    private func open() {
        guard door != .opening else { return }
        act(.up)
        assume(.open, after: .opening, unless: [.open, .stopped])
    }

    private func close() {
        guard door != .closing else { return }
        guard door != .opening else {
            closesOnceStopped = true
            return act(Opener.Motion.none)
        }
        if hasBeam { act(.down) } else if door == .open || door == .stopped { act(nil) }
        assume(.closed, after: .closing, unless: [.closed, .stopped, .open])
    }

    private func stop() { if door == .opening || door == .closing { act(Opener.Motion.none) } }

    /// Nil is a bare press. With dry contacts, so is every other order.
    private func act(_ motion: Opener.Motion?) {
        if let line { return motion.map(line.order) ?? line.toggle() }
        if !(motion == .up && limits.top || motion == .down && limits.bottom) { coil.set(true, for: 500) }
    }

    private func assume(
        _ end: SecurityPlus.Status, after way: SecurityPlus.Status, unless settled: [SecurityPlus.Status?]
    ) {
        guard duration(of: way) > 0 else { return }
        orders += 1
        world.after(duration(of: way) + 2 * second) { [self, mine = orders] in
            guard mine == orders, !settled.contains(door) else { return }
            receive(end, position: 0)
            line?.query()
        }
    }
}
