import HubCore

extension Zigbee2MQTT {
    /// Its hourly battery report holds no reading, so the gateway fills in the cached one, right or wrong.
    func pairContact(_ name: String, reed: Reed) {
        pair(name, state: ["contact": .bool(reed.readsClosed), "battery": 91])
        reed.onChange = { self.hear(["contact": .bool(reed.readsClosed)], from: name) }
        func reportBattery() {
            world.after(world.between(50 * minute, hour)) { [self] in
                hear(["voltage": .number(Double(world.between(2990, 3030)))], from: name)
                reportBattery()
            }
        }
        reportBattery()
    }

    /// A module on mains with the reed on its input, which the gateway can read.
    func pairInput(_ name: String, reed: Reed) {
        pair(name, state: ["contact": .bool(reed.readsClosed)])
        reed.onChange = { [self] in
            // The hub cannot know of a lost report before its next question, which comes every five minutes.
            if let back = offTheAirUntil[name], back > world.now { reed.unheardUntil = back + 5 * minute }
            hear(["contact": .bool(reed.readsClosed)], from: name)
        }
        answerQuestions(to: name, about: "contact") { .bool(reed.readsClosed) }
    }

    /// A lamp or a plug. The gateway publishes its state once it has acknowledged an order, also an unchanged one.
    func pairPlug(_ name: String, coil: Coil) {
        var state: JSON { coil.isOn ? "ON" : "OFF" }
        pair(name, state: ["state": "OFF"]) { [self] order in
            coil.set(order["state"] == "ON")
            hear(["state": state], from: name)
        }
        answerQuestions(to: name, about: "state") { state }
    }

    func pairSwitch(_ name: String, coil: Coil, selfOff: Time?) {
        coil.isReachable = { self.isConnected }
        coil.onChange = { self.hear(["state": coil.isOn ? "ON" : "OFF"], from: name) }
        pair(name, state: ["state": "OFF"]) { order in
            switch order["state"].string?.lowercased() {
            case "on": coil.set(true, for: order["on_time"].number.map { Int($0 * 1000) } ?? selfOff)
            case "off": coil.set(false)
            case "toggle": coil.set(!coil.isOn, for: coil.isOn ? nil : selfOff)
            default: break
            }
        }
    }

    /// A LoraTap GDC311ZBQ1 presses for any value that JavaScript takes for true, the text `OFF` too.
    func pairLoraTap(_ name: String, coil: Coil, reed: Reed) {
        pairController(name, coil: coil, reed: reed) { $0 != false && $0 != 0 && $0 != "" }
    }

    /// A PJ-ZGD01 takes `true` for open and all else for close, and presses unless its contact says that it is so.
    func pairPJZGD01(_ name: String, coil: Coil, reed: Reed) {
        pairController(name, coil: coil, reed: reed) { ($0 == true) == reed.readsClosed }
    }

    /// A garage controller has a contact of its own, and times its own press.
    private func pairController(_ name: String, coil: Coil, reed: Reed, presses: @escaping (_ trigger: JSON) -> Bool) {
        reed.onChange = { self.hear(["garage_door_contact": .bool(reed.readsClosed)], from: name) }
        pair(name, state: ["garage_door_contact": .bool(reed.readsClosed)]) { [self] order in
            guard case .object(let members) = order, let trigger = members["trigger"] else { return }
            if presses(trigger) { coil.set(true, for: 500) }
            hear(["trigger": trigger], from: name)
        }
    }
}
