/// A Tasmota device with one relay and one detached switch, the default topics and `PowerOnState 0`.
final class Tasmota {
    private let topic: String
    private let coil: Coil
    private let link: Link
    /// Kept in flash, so it outlasts a power cut. Until it is set, the relay stays on.
    private var pulseTime = 0

    /// Up to 111 it counts tenths of a second, and above that whole seconds plus 100.
    private var pulseLength: Time? {
        pulseTime == 0 ? nil : pulseTime <= 111 ? pulseTime * 100 : (pulseTime - 100) * second
    }

    @discardableResult
    init(_ topic: String, coil: Coil?, reed: Reed? = nil, network: Network) {
        let coil = coil ?? Coil(network.world)
        (self.topic, self.coil) = (topic, coil)
        link = Link(
            topic, on: network, will: .init(topic: "tele/\(topic)/LWT", payload: "Offline"), keepAlive: 30 * second,
            longestReconnect: minute)
        link.onConnect = { [self] in
            link.publish("tele/\(topic)/LWT", "Online", retain: true)
            reportPower()
        }
        link.onPowerLoss = { coil.set(false) }
        coil.isReachable = { self.link.isConnected }
        coil.onChange = reportPower
        link.subscribe("cmnd/\(topic)/STATE") { _ in
            self.link.publish(
                "stat/\(topic)/RESULT", #"{"Uptime":"0T01:00:00","POWER":"\#(coil.isOn ? "ON" : "OFF")"}"#)
        }
        if let reed { follow(reed) }
        for index in ["", "1"] {
            link.subscribe("cmnd/\(topic)/POWER\(index)") { self.power($0.text.uppercased()) }
            link.subscribe("cmnd/\(topic)/PulseTime\(index)") { self.setPulseTime($0.text) }
        }
    }

    /// With `SwitchMode 1` and `SetOption114` a switch says its level, and a closed reed pulls that low.
    private func follow(_ reed: Reed) {
        var word: String { reed.readsClosed ? "OFF" : "ON" }
        reed.onChange = { [self] in link.publish("stat/\(topic)/RESULT", #"{"Switch1":{"Action":"\#(word)"}}"#) }
        link.subscribe("cmnd/\(topic)/STATUS") { [self] message in
            if message.text == "10" { link.publish("stat/\(topic)/STATUS10", #"{"StatusSNS":{"Switch1":"\#(word)"}}"#) }
        }
    }

    /// It answers with the relay's state even when that has not changed.
    private func power(_ word: String) {
        let wasOn = coil.isOn
        switch word {
        case "ON", "1", "TRUE": coil.set(true, for: pulseLength)
        case "OFF", "0", "FALSE": coil.set(false)
        case "TOGGLE", "2": coil.set(!wasOn, for: wasOn ? nil : pulseLength)
        default: break
        }
        if coil.isOn == wasOn { reportPower() }
    }

    private func setPulseTime(_ text: String) {
        pulseTime = Int(text) ?? pulseTime
        link.publish("stat/\(topic)/RESULT", #"{"PulseTime1":{"Set":\#(pulseTime),"Remaining":0}}"#)
    }

    private func reportPower() {
        let word = coil.isOn ? "ON" : "OFF"
        link.publish("stat/\(topic)/RESULT", #"{"POWER":"\#(word)"}"#)
        link.publish("stat/\(topic)/POWER", word)
    }
}
