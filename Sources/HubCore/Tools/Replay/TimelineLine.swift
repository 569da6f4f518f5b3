import FoundationEssentials

/// One line of a timeline, in the format of `mosquitto_sub -F %j`.
package struct TimelineLine {
    package enum HubEvent: String, CaseIterable {
        case stop, start, end
        case shutDown = "shut_down"
        case brokerDown = "broker_down"
        case brokerUp = "broker_up"
    }

    enum Content {
        case message(topic: String, payload: [UInt8], isRetained: Bool)
        case hub(HubEvent)
        case clockSet(by: Duration)
    }

    let time: Date
    let content: Content

    init(_ bytes: [UInt8]) throws(Failure) {
        let line: JSON
        do { line = try JSON(parsing: bytes) } catch {
            throw Failure("\(error); a timeline has one whole JSON object on each line, and nothing else")
        }
        guard let time = line["tst"].string.flatMap(Date.init(rfc3339:)) else {
            throw Failure("it needs a \"tst\" with date, time and zone, like \"2026-03-02T08:00:00Z\"")
        }
        self.time = time
        if line["hub"] == "set_clock" {
            guard let seconds = line["seconds"].number, abs(seconds) <= 400 * 86400 else {
                throw Failure("it needs \"seconds\", of 400 days at most")
            }
            content = .clockSet(by: .milliseconds(Int((seconds * 1000).rounded())))
            return
        }
        if line["hub"] != .null {
            guard let event = line["hub"].string.flatMap({ HubEvent(rawValue: $0) }) else {
                throw Failure(
                    "\"hub\" must be one of \(HubEvent.allCases.map(\.rawValue).joined(separator: ", ")), set_clock")
            }
            content = .hub(event)
            return
        }
        guard let topic = line["topic"].string, !topic.isEmpty else {
            throw Failure("it needs a \"topic\" or a \"hub\"")
        }
        let payload = line["payload"]
        let retain = line["retain"]
        guard retain == .null || retain.bool != nil || retain.number == 0 || retain.number == 1 else {
            throw Failure("\"retain\" must be 0 or 1")
        }
        content = .message(
            topic: topic, payload: payload == .null ? [] : Array((payload.string ?? payload.text).utf8),
            isRetained: retain.bool ?? (retain.number == 1))
    }

    /// The line for a message that the hub sends.
    static func text(of message: Message, at time: Date) -> String {
        """
        {"tst":"\(time.rfc3339)","topic":\(JSON.string(message.topic).text),"qos":\(message.isConfirmed ? 1 : 0),\
        "retain":\(message.isRetained ? 1 : 0),"payload":\(JSON.string(message.text).text)}
        """
    }
}
