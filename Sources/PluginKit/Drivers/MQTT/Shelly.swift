import HubCore

/// A Shelly of the second generation or later.
struct Shelly {
    let topic: String
    let channel: Int
    /// The name in the topic of the answers, so that outputs and inputs get their answers apart.
    private var asker: String

    var online: String { "\(topic)/online" }
    var answers: String { "\(source)/rpc" }
    private var source: String { "\(topic)/\(asker)" }

    init(_ config: Config, asker: String = "hubd") {
        self.asker = asker
        topic = config.value("topic", .topic)
        channel = config.value("channel", .integer(0...199), default: 0)
    }

    func asking(as asker: String) -> Shelly {
        var copy = self
        copy.asker = asker
        return copy
    }

    func call(_ method: JSON, _ parameters: [String: JSON]) -> OutputDialect.Order {
        let id = JSON.number(Double(channel))
        let request: JSON = [
            "id": id, "src": .string(source), "method": method,
            "params": .object(parameters.merging(["id": id]) { $1 }),
        ]
        return ("\(topic)/rpc", request.text)
    }
}
