import Foundation
import Testing

@Suite struct CommandLineTests {
    @Test(
        arguments: [
            (["--version"], 0, "hubd 0."), (["--help"], 0, "replay TIMELINE"), (["check", "-h"], 0, "--print"),
            ([], 2, "Usage"), (["chek"], 2, "Did you mean check?"), (["run"], 2, "--config FILE"),
            (["check", "--confg=x"], 2, "Did you mean --config?"), (["check", "--config"], 2, "Write --config FILE"),
            (["check", "--config", "nowhere.yaml"], 2, "nowhere.yaml: No such file"), (["replay"], 2, "TIMELINE"),
        ] as [([String], Int32, String)])
    func argumentsAreChecked(arguments: [String], status: Int32, words: String) async throws {
        #expect(try await Site().run([Site.hubd] + arguments, status: status).contains(words))
    }

    @Test func checkAndReplayTouchNothingAndKnowLocalTime() async throws {
        let site = try Site()
        let configuration = try site.write("hubd.yaml", "hub: {time_zone: Europe/Berlin}\n" + Site.house)
        let printed = try await site.run([Site.hubd, "check", "--print", "--config", configuration])
        #expect(printed.contains(#""master_pin" : "(hidden)""#))
        let line = #"{"tst":"2026-07-01T10:00:00Z","topic":"hub/light/ceiling/set","payload":"ON"}"#
        let replayed = try await site.run([Site.hubd, "replay", "-", "--config", configuration], input: line)
        #expect(replayed.contains("2026-07-01 12:00:00  Light ceiling is on."))
        #expect(!FileManager.default.fileExists(atPath: "\(site.folder)/data"))
    }
}
