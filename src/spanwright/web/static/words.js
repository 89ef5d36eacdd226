// Saying things in English or in Chinese. A page adds its own words; {0}, {1} stand for values.

const WORDS = {
  otherLanguage: ["中文", "English"],
  ok: ["OK", "确定"],
  cancel: ["Cancel", "取消"],
  close: ["Close", "关闭"],
  unreachable: [
    "The server does not answer. Your work is kept, and is saved when it is back.",
    "服务器没有响应。你的修改已保留，恢复连接后即可保存。",
  ],
  wrongToken: [
    "The server was started again. Open the new address that it printed, and go on there.",
    "服务器已重新启动，请打开它输出的新地址继续。",
  ],
};

export const addWords = (words) => Object.assign(WORDS, words);

export let language = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");

export function switchLanguage() {
  language = language === "zh" ? "en" : "zh";
  localStorage.setItem("language", language);
}

export const say = (name, ...values) =>
  WORDS[name][language === "zh" ? 1 : 0].replace(/\{(\d)\}/g, (place, index) => values[index] ?? place);

// Fill the elements that name their words in data-say or data-say-placeholder.
export function showWords() {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-say]")) node.textContent = say(node.dataset.say);
  for (const node of document.querySelectorAll("[data-say-placeholder]")) {
    node.placeholder = say(node.dataset.sayPlaceholder);
  }
}
