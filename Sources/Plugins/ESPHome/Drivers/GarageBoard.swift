import Drivers
import ESPHomeAPI
import HubCore
import Signals

/// A ratgdo or a Konnected board with its maker's firmware, which moves a door and reports it.
final class GarageBoard: SensingOpener {
    /// Konnected's boards flash and beep for so long before they press.
    private static let ownWarning = Duration.seconds(5)

    static var ratgdo: OutputDriver { driver(for: .ratgdo, "A ratgdo that runs ESPHome, and reports the door itself.") }
    static var konnected: OutputDriver {
        driver(for: .konnected, "A Konnected blaQ, GDOv1-S or GDOv2-S, which reports the door and warns by itself.")
    }

    var onChange: () -> Void = {}
    var onMotion: (Motion?) -> Void {
        get { door.onMotion }
        set { door.onMotion = newValue }
    }
    var closedEnd: any Input { door.closedEnd }
    var openEnd: any Input { door.openEnd }
    var beam: any Input { door.beam }
    private(set) var isOnline = false
    /// A Konnected with contacts takes its own guess for the door's motion, and presses on that.
    var canHalt: Bool { maker == .ratgdo || parts?.synced != nil }

    private let maker: Maker
    private let node: Node
    private let hub: Context
    private let travel: Duration
    private let door: ReportedDoor
    private let health: DeviceHealth
    private let timer: HubTimer
    private let isClosedAssumed: Stored<Bool>
    private let hasTouchedFloor: Stored<Bool>
    private var parts: BoardParts?
    private var misfit: Failure?
    private var ratgdoWords: RatgdoWords
    /// The order to close of which a Konnected is still warning, with how its cover stood then.
    private var closing: (until: Duration, position: JSON, wasAtRest: Bool)?
    /// The uptime until which a door that has just left the floor is rising.
    private var risesUntil = Duration.zero

    private static func driver(for maker: Maker, _ help: String) -> OutputDriver {
        OutputDriver(
            sensingOpener: maker.driver, keyHelp: [maker.driver: help, "node": NamedPart.help["node"] ?? ""],
            warningFor: maker == .konnected ? ownWarning : .zero
        ) { GarageBoard(maker, $0, role: $1, hub: $2) }
    }

    private init(_ maker: Maker, _ config: Config, role: OutputRole, hub: Context) {
        self.maker = maker
        self.hub = hub
        node = .named(in: config, hub: hub)
        travel = role.travel ?? .zero
        door = ReportedDoor(role, proof: .answer, hub: hub)
        health = DeviceHealth(config.path, hub: hub)
        timer = hub.timer()
        isClosedAssumed = hub.stored("closed_is_assumed", default: false)
        hasTouchedFloor = hub.stored("has_touched_floor", default: false)
        ratgdoWords = RatgdoWords(isClosedAssumed: isClosedAssumed.value)
        config.claim("the door of \(node.name)")
        node.claims.append(Node.Claim(section: config.path, movesDoor: true) { $0.parts.first(where: \.isGarageDoor) })
        node.onContents.append(findParts)
        node.onChange.append { [self] in
            ratgdoWords.connected(at: hub.now.uptime)
            look()
        }
        node.onState.append { [self] _, _ in if node.isOnline { look() } }
        for contact in [door.closedEnd, door.openEnd, door.beam] {
            contact.onQuestion = { [unowned self, unowned contact] in
                node.probe { if contact.reading.isDefinite { contact.onWord() } }
            }
        }
        hub.status.addCheck(config.path, needsBroker: true) { [self] in
            if let trouble { throw trouble }
            return parts == nil
                ? try node.findingWhileUnseen(by: hub) : "\(node.name) is the board that this driver is for."
        }
    }

    // MARK: Orders

    func set(on: Bool) {}
    func probe(then: @escaping () -> Void) { node.probe(then: then) }

    func wakeBeam() { if let lamp = parts?.lamp, lamp.isOn == false { node.order(lamp, ["state": true]) } }

    func pulse(for length: Duration, to direction: Direction) {
        guard let cover = parts?.cover, let state = cover.state else { return }
        guard direction != .halt else { return node.orderAtOnce(cover, ["stop": true]) }
        // The protocol has no toggle, so a press on a door that is in doubt goes by the board's own belief.
        let opens = direction == .up || direction == .either && state["position"] == 0
        node.orderAtOnce(cover, ["position": opens ? 1 : 0])
        ratgdoWords.orderedDownAt = opens ? nil : hub.now.uptime
        guard maker == .konnected, !opens else { return }
        closing = (hub.now.uptime + Self.ownWarning, state["position"], state["operation"] == 0)
    }

    /// Once the board has pressed, or someone else has, a stop would halt the door or turn it back.
    func recallClosing() {
        guard let parts, let state = parts.cover.state, let closing = exchange(&closing, with: nil),
            hub.now.uptime < closing.until - .milliseconds(250)
        else { return }
        if parts.synced != nil {
            if state["position"] == closing.position { node.orderAtOnce(parts.cover, ["stop": true], isUrgent: true) }
        } else if state["operation"] == 0 {
            node.orderAtOnce(parts.cover, ["stop": true], isUrgent: true)
        } else if !closing.wasAtRest, state["position"] == 1 {
            // The board still believes in an earlier closing, so a stop would press. Any order ends its warning, and it
            // does not open an open door.
            node.orderAtOnce(parts.cover, ["position": 1], isUrgent: true)
        }
    }

    // MARK: What it says

    private func findParts() {
        do {
            parts = try node.contents.map { contents throws(Failure) in try BoardParts(contents, of: maker) }
            misfit = nil
        } catch {
            (parts, misfit) = (nil, error)
        }
    }

    /// Why the hub does not use the board, although it may be connected.
    private var trouble: Failure? {
        if let delay = parts?.closingDelay?.number, delay > 0 {
            return Failure(
                "its Closing Delay would close the door after the hub's warning, whatever happens meanwhile. Set that to 0"
            )
        }
        guard let parts, maker == .konnected, let floor = parts.floor?.part, !hasTouchedFloor.value, floor.isOn == true,
            parts.cover.state?["position"] == 0
        else { return misfit }
        return Failure(
            "its wired contact has never read closed. Fit one, since its range sensor takes a half-open door for closed"
        )
    }

    private func look() {
        if parts?.floor.map({ $0.part.isOn == $0.isOnWhenClosed }) == true { hasTouchedFloor.value = true }
        let trouble = trouble
        if let trouble { health.failed(trouble) {} } else { health.recovered() }
        let isUsable = node.isOnline && trouble == nil && parts?.cover.state != nil
        // The door learns first that it can no longer recall a closing.
        let canMove = isUsable && (parts?.synced == nil || parts?.synced?.isOn == true)
        if exchange(&isOnline, with: canMove) != canMove {
            // The door gave its closing up when the board went away, and the board has gone on warning.
            if canMove { recallClosing() }
            onChange()
        }
        guard isUsable, let parts, let cover = parts.cover.state else {
            door.beam.reading = .offline
            return lose(.offline)
        }
        door.beam.reading = parts.obstruction.map { $0.reading(closedIf: false) } ?? .closed
        if let floor = parts.floor { return showContacts(floor, parts, cover) }
        guard canMove, let word = word(of: cover, parts), let bottom = door.take(word) else { return lose(.silent) }
        door.show(bottom)
    }

    private func lose(_ reading: Reading) {
        door.forget()
        door.show(reading)
    }

    private func word(of cover: Record, _ parts: BoardParts) -> String? {
        let now = hub.now.uptime
        let word = cover.motion == "open" && cover["position"] != 1 ? "stopped" : cover.motion
        guard maker == .konnected else {
            defer {
                isClosedAssumed.value = ratgdoWords.isClosedAssumed
                timer.start(at: ratgdoWords.nextChange.flatMap { $0 > now ? $0 : nil }, look)
            }
            return ratgdoWords.take(word, of: parts, at: now)
        }
        // A blaQ says `closing` as soon as it begins to warn.
        guard let closing, now < closing.until, word == "closing", cover["position"] == closing.position else {
            return word
        }
        timer.start(at: closing.until, look)
        return closing.position == 1 ? "open" : "stopped"
    }

    /// Contacts are read directly, since the cover only adds the firmware's guesses to them.
    private func showContacts(_ floor: (part: Part, isOnWhenClosed: Bool), _ parts: BoardParts, _ cover: Record) {
        let now = hub.now.uptime
        let bottom = floor.part.reading(closedIf: floor.isOnWhenClosed)
        if door.closedEnd.reading == .closed, bottom == .open { risesUntil = now + travel }
        timer.start(at: risesUntil > now ? risesUntil : nil, look)
        // A Konnected's cover is open while its range sensor sees the door, or else whenever the door is off the floor.
        let isAtTop = bottom == .open && cover["position"] == 1 && now >= risesUntil
        door.closedEnd.reading = bottom
        door.openEnd.reading =
            parts.top.map { $0.reading(closedIf: true) }
            ?? (bottom.isDefinite ? isAtTop ? .closed : .open : bottom)
    }

}
