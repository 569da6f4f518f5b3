import HubCore
import Testing

/// A device behind the broker that answers the hub as its firmware does.
struct Responder: Sendable, CustomTestStringConvertible {
    /// Its entry in the configuration, with `NAME` for its topic or name.
    let device: String
    /// What it says on a change of its contact, by its name and whether that is closed. Nil for an output.
    var report: (@Sendable (String, Bool) -> (topic: String, payload: String))?
    /// Its answer to a message of the hub, given its name and its contact.
    let answer: @Sendable (String, _ topic: String, _ payload: String, _ isClosed: Bool) -> (String, String)?

    var testDescription: String { device }

    func entry(_ name: String) -> String { device.replacing("NAME", with: name) }

    static let contacts = [
        Responder(
            device: "{shelly: {topic: NAME}}",
            report: { ("\($0)/events/rpc", #"{"method":"NotifyStatus","params":{"input:0":{"state":\#($1)}}}"#) },
            answer: { name, topic, _, isClosed in
                topic == "\(name)/rpc"
                    ? ("\(name)/hubd-input/rpc", #"{"id":0,"result":{"id":0,"state":\#(isClosed)}}"#) : nil
            }),
        Responder(
            device: "{tasmota: {topic: NAME}}",
            report: { ("stat/\($0)/RESULT", #"{"Switch1":{"Action":"\#($1 ? "OFF" : "ON")"}}"#) },
            answer: { name, topic, payload, isClosed in
                guard topic == "cmnd/\(name)/STATUS", payload == "10" else { return nil }
                return ("stat/\(name)/STATUS10", #"{"StatusSNS":{"Switch1":"\#(isClosed ? "OFF" : "ON")"}}"#)
            }),
        Responder(
            device: "{zigbee2mqtt: {name: NAME}}", report: { ("zigbee2mqtt/\($0)", #"{"contact":\#($1)}"#) },
            answer: { name, topic, _, isClosed in
                topic == "zigbee2mqtt/\(name)/get" ? ("zigbee2mqtt/\(name)", #"{"contact":\#(isClosed)}"#) : nil
            }),
    ]

    static let outputs = [
        Responder(device: "{shelly: {topic: NAME}}") { name, topic, payload, _ in
            guard topic == "\(name)/rpc" else { return nil }
            return payload.contains("GetStatus")
                ? ("\(name)/hubd-light/rpc", #"{"id":0,"result":{"output":false}}"#)
                : ("\(name)/hubd/rpc", #"{"id":0,"result":null}"#)
        },
        Responder(device: "{tasmota: {topic: NAME}}") { name, topic, payload, _ in
            guard topic.hasPrefix("cmnd/\(name)/") else { return nil }
            return ("stat/\(name)/RESULT", #"{"POWER":"\#(payload == "ON" ? "ON" : "OFF")"}"#)
        },
        Responder(device: "{zigbee2mqtt: {name: NAME}}") { name, topic, payload, _ in
            guard topic.hasPrefix("zigbee2mqtt/\(name)/") else { return nil }
            return ("zigbee2mqtt/\(name)", #"{"state":"\#(payload.contains("ON") ? "ON" : "OFF")"}"#)
        },
        Responder(device: "{mqtt: {topic: NAME, state_topic: NAME/state}}") { name, topic, payload, _ in
            topic == name ? ("\(name)/state", payload) : nil
        },
    ]
}

extension House {
    /// Lets time pass in steps of a quarter second, in each of which the device answers what the hub has sent since.
    func run(until end: Double, with responder: Responder, named name: String, isClosed: Bool = false) {
        var seen = hub.sent.lastIndex { $0.time < hub.elapsed }.map { $0 + 1 } ?? 0
        while hub.elapsed < .seconds(end) {
            let orders = hub.sent[seen...]
            seen = hub.sent.count
            hub.advance(by: .milliseconds(250))
            for order in orders {
                if let (topic, payload) = responder.answer(name, order.topic, order.payload, isClosed) {
                    send(topic, payload)
                }
            }
        }
    }

    /// Zigbee2MQTT lists the device as one on mains, whose contact can be read.
    func listZigbeeRouter(_ name: String) {
        let exposes = #"{"exposes":[{"property":"contact","access":5}]}"#
        send(
            "zigbee2mqtt/bridge/devices",
            #"[{"ieee_address":"0x01","friendly_name":"\#(name)","type":"Router","definition":\#(exposes)}]"#)
    }
}
