import HubCore
import Signals

/// The conversation with one Shelly over the broker: it asks what the device has, and then follows its notifications.
final class ShellyDevice {
    /// The hub's questions, in order. A request's id is its place here, and an order's is past the end.
    private static let questions = ["Shelly.GetDeviceInfo", "Shelly.GetConfig", "Shelly.GetStatus"]
    /// How long the hub waits for each try. A device may say that it is online before it listens, and a sleeper listens for 2 s.
    private static let patience: [Duration] = [.milliseconds(500), .seconds(2), .seconds(10), .seconds(30)]
    /// A Shelly does not notify of every reading, such as its voltage and its temperature.
    private static let poll = (interval: Duration.seconds(60), id: questions.count + 1)

    let prefix: String
    private(set) var profile: ShellyProfile?
    private(set) var isOnline = false
    private unowned let shellies: Shellies
    private let hub: Context
    private let timer: HubTimer
    private var subscriptions: [Subscription] = []
    private var link: Link?
    /// The answers so far, while the hub is asking.
    private var answers: [JSON]?
    private var parts: [String: ShellyPart] = [:]
    /// The last notifications of events, since the broker may deliver one twice.
    private var lastEvents: [UInt64] = []

    private var requests: String { "\(prefix)/rpc" }
    /// The hub's name in its requests. It lies below the prefix, where the device's account may write.
    private var source: String { "\(prefix)/hubd-discovery" }

    init(prefix: String, among shellies: Shellies) {
        self.prefix = prefix
        self.shellies = shellies
        hub = shellies.hub
        timer = hub.timer()
        subscriptions = [
            hub.broker.subscribe("\(source)/rpc", startingWithLast: false, takeAnswer),
            hub.broker.subscribe("\(prefix)/events/rpc", startingWithLast: false, takeNotification),
        ]
    }

    func leave() {
        timer.cancel()
        for subscription in exchange(&subscriptions, with: []) { subscription.cancel() }
    }

    func ask() {
        guard answers == nil else { return }
        answers = []
        askNext()
    }

    /// A sleeper's readings stay until they expire.
    func lose() {
        timer.cancel()
        answers = nil
        isOnline = false
        guard let profile else { return shellies.forget(self) }
        keepPolling()
        link?.report(profile.sleep == nil ? "offline" : "online", on: "presence")
    }

    func show(_ new: ShellyProfile) {
        let link = shellies.link(for: new)
        (self.link, profile) = (link, new)
        link.brokerTopic = requests
        link.onOrders = obey
        link.onForget = { [self] in shellies.forget(self) }
        link.probe = { _ in }
        parts = Dictionary(new.parts.map { ($0.key, $0) }) { first, _ in first }
        let relay = { [self] (part: ShellyPart) in
            hub.claims.device(
                reachedBy: requests, payload: request("Switch.Set", ["id": JSON(part.number), "on": true]))
        }
        link.describe(new.descriptions(relay: relay), movesDoor: false)
        if new.sleep != nil { link.report("online", on: "presence") }
    }

    // MARK: Asking

    private func askNext(try attempt: Int = 0) {
        guard let next = answers?.count else { return }
        guard attempt < Self.patience.count else {
            // Many other devices have a topic `online`, and the hub has nothing to say about those.
            if profile == nil, prefix.lowercased().hasPrefix("shelly"), !prefix.hasPrefix("shellies/") {
                shellies.inventory.refuse(requests, "it does not answer. Turn on RPC over MQTT in its settings")
            }
            return lose()
        }
        send(request(Self.questions[next], id: next))
        timer.start(after: Self.patience[attempt]) { [self] in askNext(try: attempt + 1) }
    }

    /// This goes on while the device is offline, since the broker may send the will of an old connection after the new one is up.
    private func keepPolling() {
        guard profile?.sleep == nil else { return }
        timer.start(after: Self.poll.interval) { [self] in
            if hub.isBrokerConnected { send(request("Shelly.GetStatus", id: Self.poll.id)) }
            keepPolling()
        }
    }

    private func takeAnswer(_ message: Message) throws {
        guard !message.isRetained, case let json = try message.json(), let id = json["id"].number else { return }
        if json["error"] != .null {
            let reason = (json["error"]["message"].string ?? "it gave no reason").abridged(to: 200).printable
            return hub.complain("The Shelly on \(prefix.printable) refused a request: \(reason).")
        }
        if id == Double(Self.poll.id), profile != nil { return isOnline ? take(json["result"], isWhole: true) : ask() }
        guard id == answers.map({ Double($0.count) }), json["result"].object != nil else { return }
        answers?.append(json["result"])
        guard let all = answers, all.count == Self.questions.count else { return askNext() }
        timer.cancel()
        answers = nil
        do {
            try arrive(ShellyProfile(prefix: prefix, info: all[0], config: all[1], status: all[2]), status: all[2])
        } catch {
            shellies.inventory.refuse(requests, "\(error)")
            return lose()
        }
    }

    private func arrive(_ new: ShellyProfile, status: JSON) throws(Failure) {
        try shellies.admit(new, from: self)
        shellies.inventory.refusals[requests] = nil
        if new.json != profile?.json { show(new) }
        take(status, isWhole: true)
        isOnline = true
        keepPolling()
        link?.report("online", on: "presence")
    }

    // MARK: Notifications

    private func takeNotification(_ message: Message) throws {
        guard profile != nil, !message.isRetained else { return }
        let json = try message.json()
        switch json["method"].string {
        case "NotifyStatus": take(json["params"], isWhole: false)
        case "NotifyFullStatus": take(json["params"], isWhole: true)
        case "NotifyEvent" where !lastEvents.contains(message.payload.stableHash):
            lastEvents = lastEvents.suffix(15) + [message.payload.stableHash]
            for event in (json["params"]["events"].array ?? []).prefix(16) { take(event: event) }
        default: break
        }
        // A device that speaks is there, although it once failed to answer.
        if !isOnline { ask() }
    }

    private func take(_ status: JSON, isWhole: Bool) {
        // A whole status tells how things are, which may have been so for long.
        if isWhole { hub.cause.isDoubtful = true }
        for (key, news) in (status.object ?? [:]).sorted(by: \.key) {
            guard let news = news.object, let part = parts[key] else { continue }
            for (topic, payload) in part.take(news, isWhole: isWhole) { link?.report(payload, on: "\(key)/\(topic)") }
            // A cover that has been calibrated has a position from now on, and its settings do not change for that.
            if !isWhole, let control = news["pos_control"], control != part.shape["pos_control"] { ask() }
        }
    }

    private func take(event: JSON) {
        guard let name = event["event"].string, let profile else { return }
        if ["config_changed", "component_added", "component_removed"].contains(name) { return ask() }
        guard ShellyPart.presses.contains(name), let input = parts[event["component"].string ?? ""], input.isButton
        else { return }
        link?.report(JSON.object(["event_type": .string(name)]).text, on: "\(input.key)/event")
        link?.report(name, on: "\(input.key)/press")
        let click: [String: JSON] = [
            "device_id": .string(profile.mac), "device": .string(profile.id), "channel": JSON(input.number + 1),
            "click_type": .string(name), "generation": 2,
        ]
        hub.signals.emit(DeviceEvent(type: "shelly.click", data: click), about: profile.mac.lowercased())
    }

    // MARK: Orders

    private func obey(_ orders: [(topic: String, payload: String)]) throws {
        guard isOnline else { throw Reply.refused("unavailable", "The Shelly on \(prefix.printable) is offline.") }
        for (topic, payload) in orders {
            guard case let levels = topic.topicLevels, let part = parts[levels[0]] else { continue }
            let (method, parameters) = part.order(levels[levels.count - 1], payload)
            let text = request(method, parameters.merging(["id": JSON(part.number)]) { $1 })
            if let relay = hub.claims.device(reachedBy: requests, payload: text) {
                throw Reply.refused("not_allowed", "That would switch \(relay), and get round its door's rules.")
            }
            send(text)
        }
    }

    private func request(_ method: String, _ parameters: [String: JSON]? = nil, id: Int = questions.count) -> String {
        var members: [String: JSON] = ["id": JSON(id), "src": .string(source), "method": .string(method)]
        members["params"] = parameters.map(JSON.object)
        return JSON.object(members).text
    }

    private func send(_ request: String) {
        hub.broker.forwardUnheard(requests, request, retain: false, confirmed: false)
    }
}
