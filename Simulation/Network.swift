import FoundationEssentials
import HubCore

/// The broker, the hub and its clock, and their failures.
final class Network {
    let world: World
    /// What the hub has sent and the broker has passed on.
    var onMessage: (Message) -> Void = { _ in }
    var onServiceChange: () -> Void = {}
    /// The hub's inputs, as lines for `hubd replay`. Nil unless they are wanted.
    private(set) var timeline: [String]?
    private var hub: VirtualHub?
    private var (hubOutages, brokerOutages) = (0, 0)
    private var retained: [String: String] = [:]
    /// Devices are on one network, so their messages keep their order.
    private var lastFromDevice: Time = 0

    var isBrokerUp: Bool { brokerOutages == 0 }
    var isInService: Bool { isBrokerUp && hubOutages == 0 }

    init(_ setup: Setup, world: World, keepsTimeline: Bool) throws {
        self.world = world
        timeline = keepsTimeline ? [] : nil
        hub = try VirtualHub(
            setup, at: Date(timeIntervalSince1970: Double(World.epoch)), log: { _, _ in },
            output: { [unowned self] _, message in
                guard !message.isRetained || message.payload.isEmpty else { return }
                world.after(15) { if self.isBrokerUp { self.onMessage(message) } }
            })
        note(["hub": "start"])
        try hub?.start()
    }

    /// Takes whichever comes first: a timer of the hub, or the world's next event.
    func step() {
        let due = hub?.nextDue.map { due in
            let (seconds, attoseconds) = due.components
            return max(world.now, Int(seconds * 1000 + (attoseconds + 999_999_999_999_999) / 1_000_000_000_000_000))
        }
        let time = min(due ?? .max, world.next ?? .max)
        let action = world.advance(to: time)
        hub?.advance(to: .milliseconds(time))
        action?()
    }

    func fromDevice(_ topic: String, _ payload: String, retain: Bool = false) {
        lastFromDevice = max(lastFromDevice, world.now + world.between(5, 40))
        world.after(lastFromDevice - world.now) { self.publish(topic, payload, retain: retain) }
    }

    /// Returns whether the hub got it. A device that missed the broker says its state again when that is back.
    @discardableResult
    func publish(_ topic: String, _ payload: String, retain: Bool = false) -> Bool {
        if retain { retained[topic] = payload }
        if isInService { deliver(topic, payload, isRetained: false) }
        return isInService
    }

    func forget(_ topic: String) { retained[topic] = nil }

    func loseBroker(for length: Time) {
        brokerOutages += 1
        if brokerOutages == 1 { undergo(.brokerDown) }
        world.after(length) { [self] in
            brokerOutages -= 1
            if brokerOutages == 0 { undergo(.brokerUp) }
        }
    }

    /// With no clock of its own, a Pi wakes at the time at which it died, until a time server answers.
    func cutHubsPower(for length: Time) {
        hubOutages += 1
        if hubOutages == 1 { undergo(.stop) }
        world.after(length) { [self] in
            misset(by: -length, for: world.between(5 * second, 2 * minute))
            hubOutages -= 1
            if hubOutages == 0 { undergo(.start) }
        }
    }

    func misset(by step: Time, for length: Time) {
        func set(_ step: Time) {
            note(["hub": "set_clock", "seconds": .number(Double(step) / 1000)])
            hub?.stepClock(by: .milliseconds(step))
        }
        set(step)
        world.after(length) { set(-step) }
    }

    func note(_ members: @autoclosure () -> [String: JSON]) {
        guard timeline != nil else { return }
        let time = Date(timeIntervalSince1970: Double(World.epoch) + Double(world.now) / 1000)
        timeline?.append(JSON.object(members().merging(["tst": .string(time.rfc3339)]) { $1 }).text)
    }

    private func undergo(_ event: TimelineLine.HubEvent) {
        note(["hub": .string(event.rawValue)])
        do { try hub?.undergo(event) } catch { fatalError("the hub does not start: \(error)") }
        if isInService {
            for (topic, payload) in retained.sorted(by: \.key) { deliver(topic, payload, isRetained: true) }
        }
        onServiceChange()
    }

    private func deliver(_ topic: String, _ payload: String, isRetained: Bool) {
        note(["topic": .string(topic), "payload": .string(payload), "retain": isRetained ? 1 : 0])
        hub?.receive(topic, Array(payload.utf8), retained: isRetained)
    }
}
