import FoundationEssentials
import HubCore
import StandIns

/// The broker, the hub and its clock, and their failures.
final class Network {
    let world: World
    var onServiceChange: () -> Void = {}
    /// The hub's inputs, as lines for `hubd replay`. Nil unless they are wanted.
    private(set) var timeline: [String]?
    /// The hub's log with the remarks on what truly happened, if the timeline is wanted.
    private(set) var story: [String] = []
    private var hub: VirtualHub?
    private var (hubOutages, brokerOutages) = (0, 0)
    private var retained: [String: String] = [:]
    private var subscribers: [String: (Message) -> Void] = [:]
    /// By topic: whether the broker takes its subscriber to be connected.
    private var sessions: [String: () -> Bool] = [:]
    private(set) var links: [Link] = []
    private let hasPrivateBroker: Bool

    var isBrokerUp: Bool { brokerOutages == 0 }
    var isHubRunning: Bool { hubOutages == 0 }
    var isInService: Bool { isBrokerUp && isHubRunning }

    private var nextTimer: Time {
        guard let (seconds, attoseconds) = hub?.nextDue?.components else { return .max }
        return Int(seconds * 1000 + (attoseconds + 999_999_999_999_999) / 1_000_000_000_000_000)
    }

    init(_ setup: Setup, world: World, hasPrivateBroker: Bool, keepsTimeline: Bool) throws {
        (self.world, self.hasPrivateBroker) = (world, hasPrivateBroker)
        timeline = keepsTimeline ? [] : nil
        hub = try VirtualHub(
            setup, at: Date(timeIntervalSince1970: Double(World.epoch)), mirrorsSignals: false,
            log: { [unowned self] in tell("hub: \($1)") },
            output: { [unowned self] _, message in
                guard let subscriber = subscribers[message.topic] else { return }
                world.after(15) { if self.isBrokerUp { subscriber(message) } }
            })
        hub?.hasSubscriber = { [unowned self] in sessions[$0]?() ?? true }
    }

    func startHub() throws {
        note(["hub": "start"])
        try hub?.start()
    }

    /// The hub must not be waiting for an answer, which would seem never to have come.
    func skipRoutines() {
        guard nextTimer > world.now + second else { return }
        world.skipRoutines()
        hub?.skip(to: .milliseconds(world.now))
    }

    /// Takes whichever comes first: a timer of the hub, or the world's next event.
    func step() {
        // A tag that was in sight throughout a skip must be seen again before its time is up.
        let timersResumeAt = world.landedAt + 100
        let time = max(world.now, min(max(nextTimer, timersResumeAt), world.next ?? .max))
        let action = world.advance(to: time)
        if time < timersResumeAt { hub?.skip(to: .milliseconds(time)) } else { hub?.advance(to: .milliseconds(time)) }
        action?()
    }

    func add(_ link: Link) { links.append(link) }

    /// Has the broker pass on what the hub sends to a topic. Each topic has one subscriber at most.
    func subscribe(_ topic: String, session: (() -> Bool)? = nil, _ subscriber: @escaping (Message) -> Void) {
        subscribers[topic] = subscriber
        sessions[topic] = session
    }

    /// Returns whether the hub got it.
    @discardableResult
    func publish(_ topic: String, _ payload: String, retain: Bool = false) -> Bool {
        if retain, isBrokerUp { retained[topic] = payload }
        if isInService { deliver(topic, payload, isRetained: false) }
        return isInService
    }

    func forget(_ topic: String) { retained[topic] = nil }

    /// A broker that stops cleanly sends its clients' wills, and an outside one then keeps them.
    func loseBroker(for length: Time, cleanly: Bool = false) {
        if isBrokerUp { for link in links { link.brokerStops(sendingWills: cleanly) } }
        if hasPrivateBroker { retained = retained.filter { hub?.privateBrokerKeeps($0.key) == true } }
        brokerOutages += 1
        if brokerOutages == 1 { undergo(.brokerDown) }
        world.after(length) { [self] in
            brokerOutages -= 1
            guard isBrokerUp else { return }
            undergo(.brokerUp)
            for link in links { link.reconnect() }
        }
    }

    /// With no clock of its own, a Pi wakes at the time at which it died, until a time server answers.
    func cutHubsPower(for length: Time) {
        hubOutages += 1
        if hubOutages == 1 { undergo(.stop) }
        if hasPrivateBroker { loseBroker(for: length + 500) }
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
        timeline?.append(JSON.object(members().merging(["tst": .string(World.date(world.now))]) { $1 }).text)
    }

    /// Puts what truly happened into the timeline, on a topic that the hub does not read.
    func remark(_ text: @autoclosure () -> String) {
        note(["topic": "simulation", "payload": .string(text())])
        tell(text())
    }

    private func tell(_ text: @autoclosure () -> String) {
        if timeline != nil { story.append("\(World.date(world.now))  \(text())") }
    }

    private func undergo(_ event: TimelineLine.HubEvent) {
        note(["hub": .string(event.rawValue)])
        tell(event.rawValue)
        if event == .stop { for node in NodeStandIn.network.nodes.values { node.loseHub() } }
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
