import HubCore
import Testing

@Suite struct ButtonTests {
    private static let notifiers = """
        web: {password: a long secret}
        visitor: {}
        notify:
          family: {webhook: 'http://127.0.0.1:9/'}
          mira: {ntfy: 'http://127.0.0.1:9/m', person: mira}
          theo: {ntfy: 'http://127.0.0.1:9/t', person: theo}
        """

    /// The addresses of the latest buttons, by their titles.
    private func buttons(_ house: House, of notifier: String = "mira") -> [String: String] {
        let list = house.last("hub/notify/\(notifier)/buttons").flatMap { try? JSON(parsing: Array($0.utf8)) }?.array
        return Dictionary(uniqueKeysWithValues: (list ?? []).map { ($0["title"].string ?? "", $0["url"].string ?? "") })
    }

    private func askedToOpen() throws -> (House, String) {
        let house = try House.judging("car", more: Self.notifiers)
        house.comesHome((400, 5))
        return (house, try #require(buttons(house)["Open"]))
    }

    @Test func onlyThePersonIsAskedAndOneTapOpens() throws {
        let (house, open) = try askedToOpen()
        #expect(buttons(house, of: "family") == [:] && buttons(house, of: "theo") == [:])
        for method in ["GET", "HEAD", "OPTIONS", "PUT"] { house.visit(method, open) }
        #expect(house.at(2010).visit("POST", open)["status"] == 200)
        #expect(house.hub.events("door").last?["by"] == "mira")
        #expect(house.hub.events("door").last?["reason"] == "Door main is opening: mira tapped Open.")
        try house.restart(at: 2100, reed: "closed")
        #expect(house.at(2150).visit("POST", open)["status"] == 410)
        #expect(house.visit("POST", open + "x")["status"] == 404)
        #expect(house.at(2300).pulses == [2010])
    }

    @Test func theHouseholdStandsInForSomeoneWithNoNotifier() throws {
        let house = try House.judging("car", more: Self.notifiers.replacing("person: mira", with: "buttons: false"))
        house.comesHome((400, 5))
        #expect(buttons(house) == [:])
        house.visit("POST", try #require(buttons(house, of: "family")["Open"]))
        #expect(house.hub.events("door").last?["by"] == "family")
    }

    @Test func aLateTapIsRefusedAndToldOfOnce() throws {
        let (house, open) = try askedToOpen()
        for _ in 0..<3 { #expect(house.at(2200).visit("POST", open)["text"].string?.contains("too late") == true) }
        #expect(house.pulses == [])
        #expect(house.hub.events("button_refused").count == 1)
        #expect(house.last("hub/notify/mira/sent")?.contains("too late") == true)
    }

    @Test func aClockThatIsSetBackRevivesNoButton() throws {
        let (house, open) = try askedToOpen()
        house.at(3000).hub.stepClock(by: .seconds(-950))
        #expect(house.visit("POST", open)["status"] == 410)
    }

    @Test func openEndsOnceTheDoorHasOpenedAnotherWay() throws {
        let (house, open) = try askedToOpen()
        house.at(2010).send("reed", "open")
        house.at(2060).send("reed", "closed")
        #expect(house.at(2070).visit("POST", open)["status"] == 410)
    }

    @Test func theDoorsRulesHold() throws {
        let (house, open) = try askedToOpen()
        house.send("relay/status", "offline")
        #expect(house.visit("POST", open)["status"] == 409)
        #expect(house.last("hub/notify/mira/sent") == "The door is not moved: its relay is offline.")
        #expect(house.pulses == [])
    }

    @Test func aDoorLeftOpenGetsCloseAndHoldForThatOpeningOnly() throws {
        let house = try House(edits: ["arrival:": "\(Self.notifiers)\narrival:"])
        house.at(100).send("reed", "open")
        let offered = buttons(house.at(800))
        #expect(offered.keys.sorted() == ["Close", "Hold"])
        house.visit("POST", offered["Close"] ?? "")
        #expect(house.at(810).pulses == [805])
        house.at(815).send("reed", "closed")
        #expect(house.at(830).visit("POST", offered["Hold"] ?? "")["text"].string?.contains("has closed since") == true)
        #expect(house.hub.state(of: "switch.main_hold") == "off")
    }

    @Test func anAutomationWaitsForItsAnswer() throws {
        let automation = """
            automation:
              - triggers: {trigger: mqtt, topic: go}
                actions:
                  - action: notify.mira
                    data:
                      message: Bench light?
                      data: {action_data: {level: 7}, actions: [{action: NO_THANKS, title: Leave it}, {action: LIGHT, title: "<b>Yes"}]}
                  - wait_for_trigger: {trigger: event, event_type: mobile_app_notification_action, event_data: {action: LIGHT}}
                  - action: mqtt.publish
                    data: {topic: answer, payload: "{{ wait.trigger.event.data.action_data.level }} {{ wait.trigger.event.data.by }}"}
            """
        let house = try House(edits: ["arrival:": "\(Self.notifiers)\n\(automation)\narrival:"])
        house.at(100).send("go", "")
        for type in ["button", "mobile_app_notification_action"] {
            house.send("hub/events/\(type)", #"{"action":"LIGHT"}"#)
        }
        house.visit("POST", buttons(house)["Leave it"] ?? "")
        #expect(house.visit("GET", buttons(house)["<b>Yes"] ?? "")["text"].string?.contains("&#60;b&#62;Yes") == true)
        #expect(house.last("answer") == nil)
        house.at(200).visit("POST", buttons(house)["<b>Yes"] ?? "")
        #expect(house.last("answer") == "7 mira")
    }
}
