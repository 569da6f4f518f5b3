import Testing

@testable import HubCore

@Suite struct AppArmorTests {
    private func advice(_ label: String, additions: String = "") throws -> String? {
        let profiles = try Scratch(["local/mosquitto": additions])
        do {
            try AppArmor.check(
                label: label, dataFolder: "/srv/hub",
                certificate: Certificate(file: "/srv/a.pem", key: "/srv/my key.pem"),
                profiles: profiles.path)
            return nil
        } catch {
            return error.description.replacing(profiles.path, with: "")
        }
    }

    @Test(arguments: ["", "unconfined", "mosquitto (complain)", "docker-default (enforce)"])
    func aBrokerThatIsNotConfinedNeedsNothing(label: String) throws { #expect(try advice(label) == nil) }

    @Test(arguments: ["mosquitto (enforce)", "box//&:box:mosquitto (enforce)"])
    func aConfinedBrokerGetsRulesThatEndTheAdvice(label: String) throws {
        let parts = try #require(try advice(label)).split(separator: "`").map(String.init)
        #expect(
            parts[1]
                == #""/srv/hub/mosquitto.*" rw, /dev/shm/hubd-*/mosquitto.* rw, "/srv/a.pem" r, "/srv/my key.pem" r,"#)
        #expect(parts[3] == "sudo apparmor_parser -r /mosquitto")
        #expect(try advice(label, additions: parts[1]) == nil)
        #expect(try advice(label, additions: "# \(parts[1])") != nil)
    }

    @Test func aProfileThatIsNamedByItsPathIsFoundUnderItsFileName() throws {
        #expect(try advice("/usr/sbin/mosquitto (enforce)")?.contains("/local/usr.sbin.mosquitto,") == true)
    }
}
