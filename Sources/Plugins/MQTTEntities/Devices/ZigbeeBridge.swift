import FoundationEssentials
import HubCore

/// Asks one Zigbee2MQTT to pair, rename or remove a device, and follows who joins.
final class ZigbeeBridge {
    /// How far a new device has come: `joined`, and then its interview's `started`, `successful` or `failed`.
    private struct Arrival {
        let address: String
        var status: String
        var description: String?
        var isSupported: Bool?
    }

    private static let joiningSuffix = "/bridge/request/permit_join"
    /// A device that sleeps or is dead makes the gateway try for about ten seconds before it gives up.
    private static let patience = Duration.seconds(20)
    private static let mostArrivals = 50

    let base: String
    private let hub: Context
    private var questions: [String: (timer: HubTimer, finish: (Reply) -> Void)] = [:]
    private var answeredRequests: Set<String> = []
    private var arrivals: [Arrival] = []
    private var joiningEnds = Duration.zero
    private var followsEvents = false

    static func base(ofJoiningOn topic: String) -> String? {
        topic.hasSuffix(joiningSuffix) ? String(topic.dropLast(joiningSuffix.count)) : nil
    }

    init(base: String, hub: Context) {
        self.base = base
        self.hub = hub
    }

    var json: JSON {
        let rows = arrivals.map { arrival -> JSON in
            [
                "device": "zigbee2mqtt_\(arrival.address)", "status": .string(arrival.status),
                "description": JSON(arrival.description), "supported": arrival.isSupported.map(JSON.bool) ?? .null,
            ]
        }
        let left = max(0, Int((joiningEnds - hub.now.uptime).seconds))
        return ["base": .string(base), "seconds_left": JSON(left), "arrivals": .array(rows)]
    }

    func permitJoining(for seconds: Int, by user: String, then finish: @escaping (Reply) -> Void) {
        if !exchange(&followsEvents, with: true) {
            // An interview's event holds the device's whole definition.
            hub.broker.subscribeToList("\(base)/bridge/event") { [self] message in
                guard !message.isRetained else { return }
                hub.longWork.compute(
                    { [payload = message.payload] in (try? JSON(parsing: payload)) ?? .null }, then: hear)
            }
        }
        if seconds > 0, joiningEnds < hub.now.uptime { arrivals = [] }
        ask("permit_join", ["time": JSON(seconds)]) { [self] reply in
            if reply.error == nil {
                joiningEnds = hub.now.uptime + .seconds(seconds)
                let deed =
                    seconds == 0
                    ? "ended the pairing of Zigbee devices"
                    : "let Zigbee devices pair for \(Duration.seconds(seconds).spoken)"
                hub.journal.record("setting", "\(user) \(deed).", by: user, details: ["via": "web"])
            }
            finish(reply)
        }
    }

    /// The request goes at QoS 0, so that no broker keeps it for a gateway that is away.
    func ask(_ request: String, _ members: [String: JSON], then finish: @escaping (Reply) -> Void) {
        guard hub.isBrokerConnected else { return finish(.refused("unavailable", "The hub has lost its broker.")) }
        if answeredRequests.insert(request).inserted {
            hub.subscribe("\(base)/bridge/response/\(request)") { [self] in takeAnswer(try $0.json()) }
        }
        let transaction = "hubd-" + Data(hub.randomBytes(9)).base64EncodedString()
        let timer = hub.timer()
        questions[transaction] = (timer, finish)
        timer.start(after: Self.patience) { [self] in
            questions.removeValue(forKey: transaction)?.finish(.refused("no_answer", "Zigbee2MQTT does not answer."))
        }
        let payload = JSON.object(members.merging(["transaction": .string(transaction)]) { $1 })
        hub.broker.forward("\(base)/bridge/request/\(request)", payload.text, from: .local(by: "discovery"))
    }

    private func takeAnswer(_ answer: JSON) {
        guard let question = answer["transaction"].string.flatMap({ questions.removeValue(forKey: $0) }) else { return }
        question.timer.cancel()
        let reason = (answer["error"].string ?? "no reason").abridged(to: 300).printable
        question.finish(answer["status"] == "ok" ? .ok : .refused("failed", "Zigbee2MQTT says: \(reason)"))
    }

    private func hear(_ event: JSON) {
        let data = event["data"]
        guard let address = data["ieee_address"].string?.abridged(to: 18).printable else { return }
        if event["type"] == "device_leave" { return arrivals.removeAll { $0.address == address } }
        guard event["type"] == "device_joined" || event["type"] == "device_interview" else { return }
        if !arrivals.contains(where: { $0.address == address }) {
            guard arrivals.count < Self.mostArrivals else { return }
            arrivals.append(Arrival(address: address, status: "joined"))
            hub.journal.record("setting", "The Zigbee device \(address) has joined.", by: nil)
        }
        // Events are parsed on threads, so an earlier one may come after the last.
        guard let index = arrivals.firstIndex(where: { $0.address == address }), let status = data["status"].string,
            status != "started" || arrivals[index].status != "successful"
        else { return }
        let words = ["vendor", "description"].compactMap { data["definition"][$0].string }
        arrivals[index].status = status.abridged(to: 20).printable
        arrivals[index].description = words.isEmpty ? nil : words.joined(separator: " ").abridged(to: 200).printable
        arrivals[index].isSupported = data["supported"].bool
    }
}
