/// Reads what the private Mosquitto prints. It passes on the errors, and names the clients that were turned away.
final class BrokerLog {
    private static let routine = ["New client", "Client ", "Connecting ", "Expiring ", "Bad socket"]
    private static let mostWaiting = 4
    private static let remembered = Duration.seconds(600)

    private unowned let hub: Hub
    private let isOnNetwork: Bool
    /// The addresses that have not logged in yet. Mosquitto's refusal does not say which of them it is about.
    private var waiting: [Substring] = []
    private var refusal: (sentence: String, time: Duration)?

    init(hub: Hub, isOnNetwork: Bool) {
        self.hub = hub
        self.isOnNetwork = isOnNetwork
        hub.checks.append(
            Check(subject: "broker's clients", needsBroker: true) { [self, unowned hub] in
                if let refusal, hub.now.uptime < refusal.time + Self.remembered { throw Failure(refusal.sentence) }
                return "None was turned away in the last \(Self.remembered.spoken)."
            })
    }

    func take(_ line: Substring) {
        let address = line.split(separator: " ").drop { $0 != "from" }.dropFirst().first
        if line.hasPrefix("New connection"), let address {
            waiting = waiting.suffix(Self.mostWaiting - 1) + [address]
        } else if line.hasPrefix("New client") {
            waiting.removeAll { $0 == address }
        } else if line.hasPrefix("Client "), line.hasSuffix("not authorised.") {
            noteRefusal()
        } else if line.hasPrefix("Client <unknown>") {
            waiting = []
        } else if !Self.routine.contains(where: line.hasPrefix), isOnNetwork || !line.contains("run as root") {
            hub.log.complain("The private broker says: \(line)")
        }
    }

    private func noteRefusal() {
        let hosts = Set(exchange(&waiting, with: []).map { $0[..<($0.lastIndex(of: ":") ?? $0.endIndex)] }).sorted()
        let place = hosts.isEmpty ? "" : " at \(hosts.joined(separator: " or "))"
        let sentence =
            "The broker turned away a client\(place), which had no login or a wrong one. "
            + "`hubd client add NAME --topic 'TOPIC/#'` makes one for a device, and `hubd help client add` shows the other roles."
        refusal = (sentence, hub.now.uptime)
        hub.log.complain(sentence)
    }
}
