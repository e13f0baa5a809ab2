// What Go needs and Wine 8 lacks, as the bcryptprimitives.dll that every Go program loads first.
#include <string.h>
#include <windows.h>

BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }

static LONG(NTAPI *set_information)(HANDLE, PVOID, PVOID, ULONG, int);

// Go deletes a file the older way if the newer is refused as an older Windows refuses it. Wine gives another status.
static LONG NTAPI set_information_as_windows(HANDLE file, PVOID io, PVOID info, ULONG size, int kind) {
	const LONG not_implemented = 0xC0000002, invalid_info_class = 0xC0000003;
	LONG status = set_information(file, io, info, size, kind);
	return status == not_implemented ? invalid_info_class : status;
}

// An export is an offset of 32 bits, so this library must be linked to lie a little above ntdll.
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, LPVOID reserved) {
	if (reason != DLL_PROCESS_ATTACH) return TRUE;
	char *ntdll = (char *)GetModuleHandleA("ntdll.dll");
	ULONG_PTR offset = (char *)set_information_as_windows - ntdll;
	IMAGE_NT_HEADERS *headers = (void *)(ntdll + ((IMAGE_DOS_HEADER *)ntdll)->e_lfanew);
	IMAGE_EXPORT_DIRECTORY *exports = (void *)(ntdll + headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress);
	DWORD *names = (void *)(ntdll + exports->AddressOfNames), *functions = (void *)(ntdll + exports->AddressOfFunctions), old;
	WORD *ordinals = (void *)(ntdll + exports->AddressOfNameOrdinals);
	for (DWORD i = 0; i < exports->NumberOfNames && offset <= MAXDWORD; i++) {
		DWORD *entry = &functions[ordinals[i]];
		if (strcmp(ntdll + names[i], "NtSetInformationFile") == 0 && VirtualProtect(entry, sizeof *entry, PAGE_READWRITE, &old)) {
			set_information = (void *)(ntdll + *entry);
			*entry = offset;
			VirtualProtect(entry, sizeof *entry, old, &old);
		}
	}
	return TRUE;
}
